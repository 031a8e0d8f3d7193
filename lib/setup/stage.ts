/**
 * One piece of the runtime. Its path names everything that it is made from, and
 * it appears there whole or not at all, so a path that exists is up to date.
 */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { OnProgress } from "../progress.ts";
import type { Command, Tool } from "./tools.ts";

export interface Stage {
  path: string;
  tools: Tool[];
  /** The most disk space that the build takes. */
  bytes: number;
  /** Makes the file or folder `draft`, which is then renamed to `path`. */
  build(draft: string, workshop: Workshop): Promise<void>;
}

export interface Workshop {
  command(tool: Tool): Command;
  onProgress: OnProgress;
}

/** A short name for some settings and the contents of some files. */
export function fingerprint(settings: unknown, files: string[] = []): string {
  const contents = files.map((file) => readFileSync(file, "utf8"));
  return createHash("sha256")
    .update(JSON.stringify([process.arch, settings, contents]))
    .digest("hex")
    .slice(0, 12);
}
