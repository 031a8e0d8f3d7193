/**
 * A file of JSON lines, open for reading while a learner appends to it. A line
 * counts once its line feed is there.
 */

import { type OpenFile, withFile } from "../open-file.ts";
import { hasCode } from "./durable.ts";

/** What is read at once, unless one line is longer. */
const CHUNK_BYTES = 2 ** 18;
const GLANCE_BYTES = 2 ** 12;

/** A longer line is damage, such as the zeros that a power cut can leave. */
const MAX_LINE_BYTES = 2 ** 26;

export interface LogLine {
  /** Of a line that is too long, only the start. */
  text: string;
  start: number;
  /** Just past its line feed. */
  end: number;
}

/** A missing log is empty. */
export function withLog<T>(file: string, use: (log: OpenFile) => T): T {
  try {
    return withFile(file, use);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    return use({ size: 0, read: () => Buffer.alloc(0) });
  }
}

/** The whole lines in about `length` bytes. There is one at least, if any is left. */
export function linesFrom(
  log: OpenFile,
  offset: number,
  length: number = CHUNK_BYTES,
): LogLine[] {
  const bytes = log.read(offset, length);
  const lines: LogLine[] = [];
  let start = 0;
  for (let end = bytes.indexOf("\n"); end >= 0; ) {
    const text = bytes.toString("utf8", start, end);
    lines.push({ text, start: offset + start, end: offset + end + 1 });
    start = end + 1;
    end = bytes.indexOf("\n", start);
  }
  return lines.length > 0 || bytes.length < length
    ? lines
    : longLine(log, offset);
}

/** From `offset` to the end of the line that it lies in. */
export function lineAt(log: OpenFile, offset: number): LogLine | undefined {
  return linesFrom(log, offset, GLANCE_BYTES)[0];
}

/** Where the last line that ends by `limit` ends, or 0. */
export function lastLineEnd(log: OpenFile, limit: number): number {
  for (let end = Math.min(log.size, limit); end > 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    const newline = log.read(start, end - start).lastIndexOf("\n");
    if (newline >= 0) return start + newline + 1;
  }
  return 0;
}

/** Enough to tell a line from one that a resume has put in its place. */
export function bytesBefore(log: OpenFile, offset: number): Buffer {
  const length = Math.min(offset, GLANCE_BYTES);
  return log.read(offset - length, length);
}

/** Null unless it is a JSON object. */
export function parseObject(text: string): Record<string, unknown> | null {
  try {
    return /^\s*\{/.test(text) ? JSON.parse(text.trim()) : null;
  } catch {
    return null;
  }
}

function longLine(log: OpenFile, start: number): LogLine[] {
  for (let offset = start; ; offset += CHUNK_BYTES) {
    const bytes = log.read(offset, CHUNK_BYTES);
    const newline = bytes.indexOf("\n");
    if (newline >= 0) {
      const length = offset + newline - start;
      const text = log.read(start, length > MAX_LINE_BYTES ? 1 : length);
      return [{ text: text.toString(), start, end: offset + newline + 1 }];
    }
    if (bytes.length < CHUNK_BYTES) return [];
  }
}
