/**
 * What a sandbox holds at this moment, read from outside through its own /proc.
 * The kernel's limits are for one process each, and a cgroup needs privileges.
 */

import { readdirSync, readFileSync, statfsSync } from "node:fs";
import { sum } from "../arrays.ts";

/** Where a program may write. Both are memory. */
export const WRITABLE = ["/tmp", "/dev/shm"];
const INODE_BYTES = 1024;

const RESIDENT = /^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s+(\d+) kB/gm;
const PROPORTIONAL = /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+) kB/gm;

export interface Usage {
  processes: number;
  bytes: number;
}

/**
 * `init` is our id for the sandbox's first process, which is not counted. Up to
 * `roughBytes`, pages that processes share may count for each. Throws if the
 * sandbox has ended or cannot be looked into.
 */
export function usageOf(init: number, roughBytes: number): Usage {
  const root = `/proc/${init}/root`;
  const processes = readdirSync(`${root}/proc`)
    .filter((name) => /^\d+$/.test(name) && name !== "1")
    .map((name) => `${root}/proc/${name}`);
  const files = sum(WRITABLE.map((folder) => bytesIn(root + folder)));
  let bytes = files + sum(processes.map(resident));
  if (bytes > roughBytes) bytes = files + sum(processes.map(proportional));
  return { processes: processes.length, bytes };
}

function bytesIn(folder: string): number {
  const { blocks, bfree, bsize, files, ffree } = statfsSync(folder);
  return (blocks - bfree) * bsize + (files - ffree) * INODE_BYTES;
}

/** A process whose first thread has ended shows its memory only in the others. */
function resident(folder: string): number {
  const own = total(`${folder}/status`, RESIDENT);
  if (own > 0) return own;
  try {
    const threads = readdirSync(`${folder}/task`);
    const each = threads.map((id) => `${folder}/task/${id}/status`);
    return Math.max(0, ...each.map((file) => total(file, RESIDENT)));
  } catch {
    return 0;
  }
}

/** Exact, but the kernel walks every page for it. */
function proportional(folder: string): number {
  return total(`${folder}/smaps_rollup`, PROPORTIONAL) || resident(folder);
}

/** 0 for a process that has ended. */
function total(file: string, fields: RegExp): number {
  try {
    const matches = [...readFileSync(file, "latin1").matchAll(fields)];
    return 1024 * sum(matches.map(([, kilobytes]) => Number(kilobytes)));
  } catch {
    return 0;
  }
}
