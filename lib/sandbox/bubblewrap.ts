/**
 * A cell with namespaces of its own: no network, no other process, and of the
 * host's files only the system's programs and libraries, read-only.
 */

import { execFile, spawn } from "node:child_process";
import { closeSync, existsSync, readSync } from "node:fs";
import type { Writable } from "node:stream";
import { promisify } from "node:util";
import { InputError } from "../errors.ts";
import { onPath } from "../programs.ts";
import {
  type Cell,
  killIfAlive,
  MEGABYTE,
  type OpenCell,
  processorSeconds,
  variablesOf,
} from "./cell.ts";
import { coversFrom, namelessFile } from "./descriptors.ts";
import type { Interpreter } from "./interpreters.ts";
import type { WholeProgram } from "./program.ts";
import { seccompFilter } from "./seccomp.ts";
import { usageOf, WRITABLE } from "./usage.ts";

/** Not all of /usr, where images keep applications and their settings. */
const SYSTEM = [
  ...["/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64"],
  ...["/usr/share/nodejs", "/usr/share/zoneinfo"],
  ...["/etc/ld.so.cache", "/etc/alternatives"],
];

const FD = { filter: 4, stdin: 5, info: 6 };
/** The kernel's limit counts threads too. */
const THREADS = 64;
const OPEN_FILES = 256;
/** The kernel holds root to no limit on processes, so root runs it as nobody. */
const USER = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : {};

/** Rejects with an `InputError` that says what this machine lacks. */
export async function bubblewrap(): Promise<OpenCell> {
  const filter = process.platform === "linux" && seccompFilter();
  if (!filter) throw new InputError("it needs Linux on x64 or arm64");
  const bwrap = onPath("bwrap").find(existsSync);
  if (!bwrap) throw new InputError("bubblewrap (bwrap) is not installed");
  const { stdout: help } = await promisify(execFile)(bwrap, ["--help"]);
  const sized = help.includes("--size");

  return (interpreter, program): Cell => {
    // A file, as bubblewrap would strand its child if a pipe's reader had died.
    const info = namelessFile();
    const args = [
      ...isolation(interpreter, sized ? program.memoryMegabytes : null),
      // When the first process ends, the kernel ends the rest.
      ...["--as-pid-1", "/bin/sh", "-c", '"$@" </stdin; exit', "sh"],
      ...["prlimit", ...kernelLimits(interpreter, program)],
      ...interpreter.command,
    ];
    const pipes = Array<"pipe">(FD.stdin).fill("pipe");
    const child = spawn(bwrap, args, {
      stdio: ["ignore", ...pipes, info, ...coversFrom(FD.info + 1)],
      env: variablesOf("/tmp"),
      cwd: "/",
      detached: true,
      ...USER,
    });
    const feed = (fd: number, data: Buffer | string): void => {
      (child.stdio?.[fd] as Writable)?.on("error", () => {}).end(data);
    };
    feed(FD.filter, filter);
    feed(FD.stdin, program.stdin);

    let init: number | undefined;
    return {
      child,
      usage() {
        init ??= firstProcess(info);
        return usageOf(init, program.memoryMegabytes * MEGABYTE);
      },
      kill(): void {
        // Bubblewrap then outlives the others, so its end shows that all have ended.
        const running = child.exitCode === null && child.signalCode === null;
        if (running && child.pid) killIfAlive(init ?? -child.pid);
      },
      release: () => closeSync(info),
    };
  };
}

/** Bubblewrap before 0.7 cannot bound a folder, which is then only measured. */
function isolation({ paths }: Interpreter, megabytes: number | null): string[] {
  const size = megabytes ? ["--size", `${megabytes * MEGABYTE}`] : [];
  const visible = [...new Set([...SYSTEM, ...paths])];
  return [
    ...["--unshare-all", "--unshare-user", "--hostname", "sandbox"],
    ...["--die-with-parent", "--new-session", "--cap-drop", "ALL"],
    ...["--proc", "/proc", "--dev", "/dev"],
    ...WRITABLE.flatMap((folder) => [...size, "--tmpfs", folder]),
    ...visible.flatMap((path) => ["--ro-bind-try", path, path]),
    ...["--file", `${FD.stdin}`, "/stdin", "--chdir", "/tmp"],
    ...["--remount-ro", "/dev", "--remount-ro", "/"],
    ...["--seccomp", `${FD.filter}`, "--info-fd", `${FD.info}`],
  ];
}

/** These bound what a program can take between two measurements. */
function kernelLimits(
  interpreter: Interpreter,
  program: WholeProgram,
): string[] {
  const { memoryMegabytes, processes } = program;
  return [
    `--data=${(memoryMegabytes + interpreter.reservedMegabytes) * MEGABYTE}`,
    `--fsize=${memoryMegabytes * MEGABYTE}`,
    `--nproc=${processes + THREADS}`,
    `--nofile=${OPEN_FILES}`,
    `--cpu=${processorSeconds(program)}`,
    "--core=0",
  ];
}

function firstProcess(info: number): number {
  const bytes = Buffer.alloc(4096);
  const length = readSync(info, bytes, { position: 0 });
  return JSON.parse(bytes.toString("utf8", 0, length))["child-pid"];
}
