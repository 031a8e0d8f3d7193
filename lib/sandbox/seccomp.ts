/**
 * The system calls that a sandboxed program is denied, as a classic BPF filter.
 * To the program, they seem not to exist.
 */

/** Each call's number on x64 and on arm64. */
type Numbers = readonly [number, number];

const DENIED: Record<string, Numbers> = {
  // These hold memory that belongs to no process, and so would not be counted.
  memfd_create: [319, 279],
  memfd_secret: [447, 447],
  shmget: [29, 194],
  semget: [64, 190],
  msgget: [68, 186],
  mq_open: [240, 180],
  // These make namespaces, in which a program could mount.
  unshare: [272, 97],
  clone3: [435, 435],
  // These reach into other processes, or into what namespaces do not divide.
  ptrace: [101, 117],
  process_vm_readv: [310, 270],
  process_vm_writev: [311, 271],
  pidfd_getfd: [438, 438],
  add_key: [248, 217],
  request_key: [249, 218],
  keyctl: [250, 219],
  bpf: [321, 280],
  perf_event_open: [298, 241],
  userfaultfd: [323, 282],
  io_uring_setup: [425, 425],
};
const CLONE: Numbers = [56, 220];
const SOCKET: Numbers = [41, 198];
const ARCHITECTURE: Numbers = [0xc000003e, 0xc00000b7];

const CLONE_NEWUSER = 0x10000000;
const X32_CALL = 0x40000000;
/** Unix, IPv4 and IPv6, which the network namespace confines. It does not vsock. */
const FAMILIES = [1, 2, 10];

/** Code, how far to jump if true and if false, and operand. */
type Instruction = readonly [number, number, number, number];

const OFFSET = { call: 0, architecture: 4, firstArgument: 16 };
const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const ifEqual = (value: number, run = 1): Instruction => [0x15, 0, run, value];
const unlessEqual = (value: number): Instruction => [0x15, 1, 0, value];
const ifAnyBit = (bits: number): Instruction => [0x45, 0, 1, bits];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const ENOSYS: Instruction = [0x06, 0, 0, 0x00050000 + 38];

/** Null for a processor that it has no numbers for. */
export function seccompFilter(): Buffer | null {
  if (process.arch !== "x64" && process.arch !== "arm64") return null;
  const here = process.arch === "x64" ? 0 : 1;
  const on = (call: Numbers, body: Instruction[]): Instruction[] => [
    ifEqual(call[here], body.length),
    ...body,
  ];
  const argument = load(OFFSET.firstArgument);
  const program = [
    ...[load(OFFSET.architecture), unlessEqual(ARCHITECTURE[here]), ENOSYS],
    ...[load(OFFSET.call), ifAnyBit(X32_CALL), ENOSYS],
    ...Object.values(DENIED).flatMap((call) => on(call, [ENOSYS])),
    ...on(CLONE, [argument, ifAnyBit(CLONE_NEWUSER), ENOSYS, ALLOW]),
    ...on(SOCKET, [
      argument,
      ...FAMILIES.flatMap((family) => [ifEqual(family), ALLOW]),
      ENOSYS,
    ]),
    ALLOW,
  ];
  const bytes = Buffer.alloc(8 * program.length);
  for (const [index, [code, ifTrue, ifFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * index);
    bytes.set([ifTrue, ifFalse], 8 * index + 2);
    bytes.writeUInt32LE(operand, 8 * index + 4);
  }
  return bytes;
}
