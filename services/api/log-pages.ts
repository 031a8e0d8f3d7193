/** Reads a page of a run's log, or its last line. */

import type { z } from "zod";
import type { LogPage, PageQuery } from "../../lib/api/schemas.ts";
import {
  lineAt,
  linesFrom,
  parseObject,
  withLog,
} from "../../lib/runs/log-file.ts";
import { cursorAt, offsetOf } from "./log-cursors.ts";

const PAGE_BYTES = 2 ** 20;
/** Several lines of `metrics.jsonl`, unless their steps made many updates. */
const TAIL_BYTES = 2 ** 15;

/** A page ends at `PAGE_BYTES`, even if it is short of its limit. */
export function readLogPage<Line>(
  file: string,
  schema: z.ZodType<Line>,
  { limit, cursor }: PageQuery & { limit: number },
): LogPage<Line> {
  return withLog(file, (log) => {
    let offset = cursor === undefined ? 0 : offsetOf(cursor, log);
    const items: Line[] = [];
    let unreadable = 0;
    for (const { text, end } of linesFrom(log, offset, PAGE_BYTES)) {
      if (items.length + unreadable === limit) break;
      const line = parseLine(text, schema);
      if (line === null) unreadable++;
      else items.push(line);
      offset = end;
    }
    const next =
      offset > 0 && lineAt(log, offset) ? cursorAt(offset, log) : null;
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

export function parseLine<Line>(
  text: string,
  schema: z.ZodType<Line>,
): Line | null {
  return schema.safeParse(parseObject(text)).data ?? null;
}
