import { setTimeout as sleep } from "node:timers/promises";

/** Far longer than any recovery takes, even on a slow and busy machine. */
const STALL_MS = 120_000;

/** What `look` gives once that is truthy, or null if `ms` pass first. */
export async function within(ms, look) {
  const end = performance.now() + ms;
  for (;;) {
    const found = await look();
    if (found) return found;
    if (performance.now() > end) return null;
    await sleep(20);
  }
}

/** For what the cluster owes us. */
export async function until(what, look) {
  const found = await within(STALL_MS, look);
  if (found) return found;
  throw new Error(`Waited ${STALL_MS / 1000} s in vain for ${what}.`);
}
