/**
 * Touches a lease's file from a thread of its own. Checking a large data set or
 * writing a checkpoint can hold the main thread for longer than a lease.
 */

import { Worker } from "node:worker_threads";

/** A main thread that is silent for this many leases has hung, and loses its job. */
const LEASES_BLOCKED = 20;

// Plain JavaScript, so that the thread starts alike from the source and from dist.
const THREAD = `
const { parentPort, workerData: { beatMs, blockedMs } } = require("node:worker_threads");
const { utimes } = require("node:fs");
let file = null, toldAt = 0;
parentPort.on("message", (told) => {
  file = told;
  toldAt = performance.now();
});
setInterval(() => {
  if (file === null || performance.now() - toldAt > blockedMs) return;
  utimes(file, new Date(), new Date(), () => {});
}, beatMs);
`;

interface Pulse {
  /** Names the file to keep fresh, or none. To be called at every beat. */
  keep(file: string | null): void;
  stop(): void;
}

export function startPulse(beatMs: number, leaseMs: number): Pulse {
  const thread = new Worker(THREAD, {
    eval: true,
    execArgv: [],
    workerData: { beatMs, blockedMs: LEASES_BLOCKED * leaseMs },
  });
  thread.unref();
  return {
    keep: (file) => thread.postMessage(file),
    stop: () => void thread.terminate(),
  };
}
