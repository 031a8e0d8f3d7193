/**
 * A run's log, open for reading while a learner appends to it. A line counts once
 * its line feed is there.
 *
 * A resumed job winds its logs back and writes other lines in their place. So a
 * cursor is a byte offset with a hash of what lies just before it.
 */

import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { z } from "zod";
import { hasCode } from "../../lib/runs/durable.ts";
import { badCursor } from "./pages.ts";
import { Refusal } from "./refusals.ts";

/** What is read at once, unless one line is longer. */
export const CHUNK_BYTES = 2 ** 20;
const HASHED_BYTES = 4096;

export interface OpenLog {
  size: number;
  read(offset: number, length: number): Buffer;
}

export interface LogLine {
  text: string;
  start: number;
  /** Just past its line feed. */
  end: number;
}

/** Through one descriptor, since the file may be replaced. A missing log is empty. */
export function withLog<T>(file: string, use: (log: OpenLog) => T): T {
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

/** The whole lines in about `length` bytes. There is one at least, if any is left. */
export function* linesFrom(
  log: OpenLog,
  offset: number,
  length: number = CHUNK_BYTES,
): Generator<LogLine> {
  let bytes = log.read(offset, length);
  for (
    let wanted = length;
    !bytes.includes("\n") && bytes.length === wanted;
  ) {
    wanted *= 4;
    bytes = log.read(offset, wanted);
  }
  let start = 0;
  for (
    let end = bytes.indexOf("\n");
    end >= 0;
    end = bytes.indexOf("\n", start)
  ) {
    const text = bytes.toString("utf8", start, end);
    yield { text, start: offset + start, end: offset + end + 1 };
    start = end + 1;
  }
}

/** From `offset` to the end of the line that it lies in. */
export function lineAt(log: OpenLog, offset: number): LogLine | undefined {
  const [line] = linesFrom(log, offset, HASHED_BYTES);
  return line;
}

export function parseLine<Line>(
  text: string,
  schema: z.ZodType<Line>,
): Line | null {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}

export function cursorAt(offset: number, log: OpenLog): string {
  const length = Math.min(offset, HASHED_BYTES);
  const hash = createHash("sha256").update(log.read(offset - length, length));
  return `${offset}-${hash.digest("hex").slice(0, 16)}`;
}

export function offsetOf(cursor: string, log: OpenLog): number {
  const digits = /^([1-9]\d{0,14})-[0-9a-f]{16}$/.exec(cursor)?.[1];
  if (!digits) throw badCursor();
  const offset = Number(digits);
  if (offset <= log.size && cursorAt(offset, log) === cursor) return offset;
  throw new Refusal(
    "cursor-expired",
    "The job went back to a checkpoint, and the lines before this cursor are gone. Start again without a cursor.",
  );
}
