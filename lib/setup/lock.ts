/**
 * A lock between processes, on a file. The kernel holds it, so it is free the
 * moment its holder dies, and Python's Hub client honours it too.
 */

import { spawnSync } from "node:child_process";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { OutageError } from "../errors.ts";

export interface Lock {
  release(): void;
}

const POLL_MS = 200;

/** Takes the lock, or returns null if another holder has it. */
export function tryLock(file: string): Lock | null {
  mkdirSync(dirname(file), { recursive: true });
  const descriptor = openSync(file, "a");
  // Node has no flock(2). A lock belongs to the open file, not to the process
  // that asked for it, so it stays ours after this command has exited.
  const { status, stderr, error } = spawnSync("flock", ["-n", "3"], {
    stdio: ["ignore", "ignore", "pipe", descriptor],
    encoding: "utf8",
  });
  if (status === 0) {
    let held = true;
    return {
      release(): void {
        if (held) closeSync(descriptor);
        held = false;
      },
    };
  }
  closeSync(descriptor);
  if (error) {
    throw new OutageError(
      `Cannot lock ${file}: the flock command did not start (${error.message}). Cohort runs on Linux, where the util-linux package has it.`,
    );
  }
  if (stderr) throw new OutageError(`Cannot lock ${file}: ${stderr.trim()}`);
  return null;
}

/** Runs `work` under the lock. `onWait` is called once if it must wait. */
export async function withLock<T>(
  file: string,
  work: () => Promise<T>,
  onWait?: () => void,
): Promise<T> {
  let lock = tryLock(file);
  if (!lock) onWait?.();
  while (!lock) {
    await sleep(POLL_MS);
    lock = tryLock(file);
  }
  try {
    return await work();
  } finally {
    lock.release();
  }
}
