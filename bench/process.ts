/**
 * Runs a program and measures it from outside, so that both sides of the
 * benchmark meet the same clock and the same gauge. Memory is read from Linux's
 * `/proc`: the high-water marks of a process and its descendants, added up.
 */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { sum } from "../lib/arrays.ts";
import { CohortError } from "../lib/errors.ts";

export interface Limits {
  seconds?: number;
  memoryBytes?: number;
}

export interface Finished {
  stdout: string;
  wallSeconds: number;
  peakMemoryBytes: number;
}

/** The program was stopped because it passed one of its `Limits`. */
export class OverLimitError extends CohortError {
  override name = "OverLimitError";
}

const POLL_MILLISECONDS = 100;

/** Rejects, with the end of its standard error, unless the program succeeds. */
export async function runProcess(
  program: string,
  args: string[],
  { seconds = Infinity, memoryBytes = Infinity }: Limits = {},
): Promise<Finished> {
  const started = performance.now();
  const elapsed = (): number => (performance.now() - started) / 1000;
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  let stdout = "";
  let stderr = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    stdout += text;
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-4000);
  });

  let peakMemoryBytes = 0;
  let excess: string | undefined;
  let previous = new Set<number>();
  const poll = setInterval(() => {
    const tree = child.pid === undefined ? [] : processTree(child.pid);
    // Between fork and exec a process shows its parent's memory, so it counts
    // from its second sighting.
    const settled = tree.filter((pid) => previous.has(pid));
    previous = new Set(tree);
    const total = sum(settled.map(highWaterBytes));
    peakMemoryBytes = Math.max(peakMemoryBytes, total);
    if (total > memoryBytes) excess = `over ${memoryBytes / 2 ** 30} GiB`;
    if (elapsed() > seconds) excess = `over ${Math.round(seconds)} s in all`;
    if (excess) child.kill("SIGKILL");
  }, POLL_MILLISECONDS);

  try {
    const [code, signal] = await once(child, "close");
    if (code === 0) return { stdout, wallSeconds: elapsed(), peakMemoryBytes };
    if (excess) throw new OverLimitError(excess);
    const command = [program, ...args].join(" ");
    throw new CohortError(
      `${command} ended with ${code ?? signal}:\n${stderr}`,
    );
  } finally {
    clearInterval(poll);
  }
}

function processTree(pid: number): number[] {
  const children = whileAlive(() =>
    readdirSync(`/proc/${pid}/task`)
      .map((thread) => readProc(`${pid}/task/${thread}/children`))
      .join(" "),
  );
  const pids = children.match(/\d+/g) ?? [];
  return [pid, ...pids.map(Number).flatMap(processTree)];
}

function highWaterBytes(pid: number): number {
  const kibibytes = /^VmHWM:\s*(\d+)/m.exec(readProc(`${pid}/status`))?.[1];
  return Number(kibibytes ?? 0) * 1024;
}

function readProc(path: string): string {
  return whileAlive(() => readFileSync(`/proc/${path}`, "utf8"));
}

/** A process or thread can end between being listed and being read. */
function whileAlive(read: () => string): string {
  try {
    return read();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ESRCH") return "";
    throw error;
  }
}
