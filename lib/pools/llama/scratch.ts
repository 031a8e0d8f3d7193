/** A private folder that is removed when this process ends, however it ends. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Scratch {
  folder: string;
  remove(): Promise<void>;
}

export function makeScratch(): Scratch {
  const folder = mkdtempSync(join(tmpdir(), "cohort-llama-"));
  // Its input ends when we close it, or when the kernel does.
  const sweeper = spawn("/bin/sh", ["-c", 'read _; rm -rf -- "$0"', folder], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const swept = once(sweeper, "exit").catch(() => {});
  sweeper.unref();
  return {
    folder,
    async remove(): Promise<void> {
      sweeper.ref();
      sweeper.stdin.destroy();
      await swept;
    },
  };
}
