/** How much memory this machine has, and has free, within a container's limit. */

import { readFileSync } from "node:fs";
import { freemem, totalmem } from "node:os";

/** Each version's file, and its lines that count what cannot be reclaimed. */
const CGROUP_STATS = {
  "/sys/fs/cgroup/memory.stat": /^(?:anon|shmem) (\d+)$/gm,
  "/sys/fs/cgroup/memory/memory.stat": /^total_(?:rss|shmem) (\d+)$/gm,
};

export function totalMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}

/** Cached files count as free, which Node's own figure for a container denies. */
export function freeMemory(): number {
  const limit = totalMemory();
  const used = limit < totalmem() ? containerUse() : 0;
  return Math.max(0, Math.min(freemem(), limit - used));
}

function containerUse(): number {
  for (const [file, lines] of Object.entries(CGROUP_STATS)) {
    try {
      const found = [...readFileSync(file, "utf8").matchAll(lines)];
      return found.reduce((total, [, bytes]) => total + Number(bytes), 0);
    } catch {
      // The other version of cgroups is in use.
    }
  }
  return process.memoryUsage.rss();
}
