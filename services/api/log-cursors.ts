/**
 * A place in a run's log. A resumed job winds its logs back and writes other lines
 * in their place, so a cursor is a byte offset with a hash of what lies before it.
 */

import { createHash } from "node:crypto";
import type { OpenFile } from "../../lib/open-file.ts";
import { bytesBefore } from "../../lib/runs/log-file.ts";
import { badCursor } from "./pages.ts";
import { Refusal } from "./refusals.ts";

export function cursorAt(offset: number, log: OpenFile): string {
  const hash = createHash("sha256").update(bytesBefore(log, offset));
  return `${offset}-${hash.digest("hex").slice(0, 16)}`;
}

export function offsetOf(cursor: string, log: OpenFile): number {
  const digits = /^([1-9]\d{0,14})-[0-9a-f]{16}$/.exec(cursor)?.[1];
  if (!digits) throw badCursor();
  const offset = Number(digits);
  if (offset <= log.size && cursorAt(offset, log) === cursor) return offset;
  throw new Refusal(
    "cursor-expired",
    "The job went back to a checkpoint, and the lines before this cursor are gone. Start again without a cursor.",
  );
}
