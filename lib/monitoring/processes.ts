/** What Linux's `/proc` says of other processes. */

import { readdirSync, readFileSync } from "node:fs";

/** Those that are alive, each before its own children. */
export function descendantsOf(pid: number): number[] {
  const parents = readdirSync("/proc")
    .map(Number)
    .filter(Number.isInteger)
    .map((child) => ({ child, parent: parentOf(child) }));
  const under = (root: number): number[] =>
    parents
      .filter(({ parent }) => parent === root)
      .flatMap(({ child }) => [child, ...under(child)]);
  return under(pid);
}

/** Null for a process that has ended, whether or not it has been waited for. */
export function parentOf(pid: number): number | null {
  const status = statusOf(pid);
  const parent = /\nPPid:\s+(\d+)/.exec(status)?.[1];
  return parent && !/\nState:\s+Z/.test(status) ? Number(parent) : null;
}

/** 0 for a process that has ended. */
export function residentBytes(pid: number): number {
  return 1024 * Number(/\nVmRSS:\s+(\d+)/.exec(statusOf(pid))?.[1] ?? 0);
}

function statusOf(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/status`, "latin1");
  } catch {
    return "";
  }
}
