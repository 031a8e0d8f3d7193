/** A container engine's seccomp profile, as the filter that bubblewrap takes. */

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const GRADER_PROFILE = JSON.parse(
  readFileSync("deploy/grader-seccomp.json", "utf8"),
);

/** What Docker's default profile denies to a container, and the graders' allows. */
export const SANDBOX_CALLS = "mount pivot_root sethostname umount2 unshare";
const NUMA_CALLS = "get_mempolicy mbind set_mempolicy";

export function denying(calls: string) {
  const rule = { names: calls.split(" "), action: "SCMP_ACT_ERRNO" };
  return { ...GRADER_PROFILE, syscalls: [...GRADER_PROFILE.syscalls, rule] };
}

export const DEFAULT_PROFILE = denying(`${SANDBOX_CALLS} ${NUMA_CALLS}`);

const DEFINITIONS = execFileSync(
  "g++",
  ["-E", "-dM", "-include", "asm/unistd.h", "-x", "c++", "/dev/null"],
  { encoding: "utf8" },
);

const [LOAD, IF_EQUAL, IF_ABOVE, RETURN] = [0x20, 0x15, 0x25, 0x06];
const [ALLOW, EPERM] = [0x7fff0000, 0x00050001];

export function filterOf({ defaultAction, syscalls }): Buffer {
  if (defaultAction !== "SCMP_ACT_ALLOW") throw new Error(defaultAction);
  const program = syscalls.flatMap(({ names, action, args = [] }) => {
    if (action !== "SCMP_ACT_ERRNO") throw new Error(action);
    const body = args.flatMap(({ index, op, value }) => {
      if (op !== "SCMP_CMP_GT" || args.length > 1) throw new Error(op);
      return [
        [LOAD, 0, 16 + 8 * index],
        [IF_ABOVE, 1, value],
      ];
    });
    return names.flatMap((name) => [
      [LOAD, 0, 0],
      [IF_EQUAL, body.length + 1, numberOf(name)],
      ...body,
      [RETURN, 0, EPERM],
    ]);
  });
  return Buffer.concat(
    [...program, [RETURN, 0, ALLOW]].map(([code, skipIfFalse, operand]) => {
      const bytes = Buffer.from([code, 0, 0, skipIfFalse, 0, 0, 0, 0]);
      bytes.writeUInt32LE(operand, 4);
      return bytes;
    }),
  );
}

function numberOf(name: string): number {
  const found = new RegExp(`__NR_${name} (\\d+)`).exec(DEFINITIONS);
  if (!found) throw new Error(`${name} is not a system call.`);
  return Number(found[1]);
}
