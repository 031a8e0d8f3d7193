/** Measures a process and its descendants from outside, through Linux's `/proc`. */

import { readdirSync, readFileSync } from "node:fs";
import { at, sum } from "../lib/arrays.ts";

export interface Usage {
  wallSeconds: number;
  /** The largest sum of the live processes' high-water marks. */
  peakMemoryBytes: number;
  /** The share of the machine's CPU time that went elsewhere: the noise. */
  otherCpuShare: number;
}

/** Each call of the result takes a reading, and gives the usage so far. */
export function startGauge(root: number | undefined): () => Usage {
  const started = performance.now();
  const before = machineTicks();
  const ticks = new Map<number, number>();
  let peakMemoryBytes = 0;
  return () => {
    const tree = root === undefined ? [] : processTree(root);
    // Between fork and exec a process shows its parent's memory, so it counts
    // from its second sighting.
    const settled = tree.filter((pid) => ticks.has(pid));
    const memory = sum(settled.map(highWaterBytes));
    peakMemoryBytes = Math.max(peakMemoryBytes, memory);
    for (const pid of tree) {
      ticks.set(pid, Math.max(ticks.get(pid) ?? 0, processTicks(pid)));
    }
    const now = machineTicks();
    const others = now.busy - before.busy - sum(ticks.values());
    return {
      wallSeconds: (performance.now() - started) / 1000,
      peakMemoryBytes,
      otherCpuShare: Math.max(others, 0) / Math.max(now.all - before.all, 1),
    };
  };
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

/** User and system time are the 12th and 13th fields after the program's name. */
function processTicks(pid: number): number {
  const fields = readProc(`${pid}/stat`).replace(/.*\) /s, "").split(" ");
  return sum(fields.slice(11, 13).map(Number));
}

/** Of the first line's eight states, the 4th and 5th are idle and waiting. */
function machineTicks(): { all: number; busy: number } {
  const states = readProc("stat").split(/\s+/, 9).slice(1).map(Number);
  const all = sum(states);
  return { all, busy: all - at(states, 3) - at(states, 4) };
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
