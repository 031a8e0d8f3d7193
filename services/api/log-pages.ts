/**
 * Reads a run's logs a little at a time, while a learner appends to them. A line
 * counts once its line feed is there.
 *
 * A resumed job winds its logs back and writes other lines in their place. So a
 * cursor is a byte offset with a hash of what lies just before it.
 */

import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { z } from "zod";
import type { LogPage, PageQuery } from "../../lib/api/schemas.ts";
import { hasCode } from "../../lib/runs/durable.ts";
import { badCursor } from "./pages.ts";
import { Refusal } from "./refusals.ts";

/** A page ends here even if it is short of its limit, unless one line is longer. */
const PAGE_BYTES = 2 ** 20;
const HASHED_BYTES = 4096;
/** Several lines of `metrics.jsonl`, unless their steps made many updates. */
const TAIL_BYTES = 2 ** 15;

interface OpenLog {
  size: number;
  read(offset: number, length: number): Buffer;
}

export function readLogPage<Line>(
  file: string,
  schema: z.ZodType<Line>,
  { limit, cursor }: PageQuery & { limit: number },
): LogPage<Line> {
  return withLog(file, (log) => {
    const offset = cursor === undefined ? 0 : offsetOf(cursor, log);
    const bytes = wholeLinesFrom(log, offset);
    const items: Line[] = [];
    let unreadable = 0;
    let start = 0;
    while (start < bytes.length && items.length + unreadable < limit) {
      const end = bytes.indexOf("\n", start);
      const line = parseLine(bytes.toString("utf8", start, end), schema);
      if (line === null) unreadable++;
      else items.push(line);
      start = end + 1;
    }
    const more =
      start < bytes.length || wholeLinesFrom(log, offset + start).length > 0;
    const next = more ? cursorAt(offset + start, log) : null;
    return { items, next, unreadable };
  });
}

/** The last line that fits `schema`, among those near the end. */
export function readLastLine<Line>(
  file: string,
  schema: z.ZodType<Line>,
): Line | null {
  for (const length of [TAIL_BYTES, PAGE_BYTES]) {
    const tail = withLog(file, ({ size, read }) =>
      read(Math.max(0, size - length), Math.min(size, length)),
    );
    for (const text of tail.toString().split("\n").slice(0, -1).reverse()) {
      const line = parseLine(text, schema);
      if (line !== null) return line;
    }
  }
  return null;
}

/** Through one descriptor, since the file may be replaced. A missing log is empty. */
function withLog<T>(file: string, use: (log: OpenLog) => T): T {
  let descriptor: number;
  try {
    descriptor = openSync(file, "r");
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    return use({ size: 0, read: () => Buffer.alloc(0) });
  }
  const read = (offset: number, length: number): Buffer => {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, offset));
  };
  try {
    return use({ size: fstatSync(descriptor).size, read });
  } finally {
    closeSync(descriptor);
  }
}

function wholeLinesFrom(log: OpenLog, offset: number): Buffer {
  for (let length = PAGE_BYTES; ; length *= 4) {
    const bytes = log.read(offset, length);
    const end = bytes.lastIndexOf("\n") + 1;
    if (end > 0 || bytes.length < length) return bytes.subarray(0, end);
  }
}

function cursorAt(offset: number, log: OpenLog): string {
  const length = Math.min(offset, HASHED_BYTES);
  const hash = createHash("sha256").update(log.read(offset - length, length));
  return `${offset}-${hash.digest("hex").slice(0, 16)}`;
}

function offsetOf(cursor: string, log: OpenLog): number {
  const digits = /^([1-9]\d{0,14})-[0-9a-f]{16}$/.exec(cursor)?.[1];
  if (!digits) throw badCursor();
  const offset = Number(digits);
  if (offset <= log.size && cursorAt(offset, log) === cursor) return offset;
  throw new Refusal(
    "cursor-expired",
    "The job went back to a checkpoint, and the lines before this cursor are gone. Start again without a cursor.",
  );
}

function parseLine<Line>(text: string, schema: z.ZodType<Line>): Line | null {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}
