/**
 * The lengths of prompts. Tokenising a large set takes minutes, and a run may use
 * little of it. So where it can, a row's size in bytes stands in for its length.
 */

import { InputError } from "../errors.ts";
import type { Tokenizer } from "../model/tokenizer.ts";
import { textBytes } from "./messages.ts";
import { forEachRow, type Pace } from "./pace.ts";
import type { Row, Rows } from "./rows.ts";

export type ChatEncoder = Pick<Tokenizer, "encodeChat" | "stopIds">;

/** Empty for a row whose prompt an environment makes. */
export function encodeRow(tokenizer: ChatEncoder, row: Row): number[] {
  if (row.messages.length === 0) return [];
  try {
    const ids = tokenizer.encodeChat(row.messages);
    if (ids.length > 0) return ids;
    throw new InputError("the prompt has no tokens.");
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${row.place}: ${error.message}`);
  }
}

/** Gives at least a row's length in tokens, and exactly that if over `room`. */
export function lengthBound(
  tokenizer: ChatEncoder,
  room: number,
): (row: Row) => number {
  // Any whole row with the same roles is longer than their template alone.
  const templates = new Map<string, number>();
  return (row) => {
    const roles = row.messages.map(({ role }) => role).join();
    const bytes = textBytes(row.messages);
    const bound = (templates.get(roles) ?? Infinity) + bytes;
    if (bound <= room && bytes > 0) return bound;
    const { length } = encodeRow(tokenizer, row);
    templates.set(roles, Math.min(length, templates.get(roles) ?? length));
    return length;
  };
}

export async function tokenCounts(
  rows: Rows,
  tokenizer: ChatEncoder,
  pace: Pace,
): Promise<Uint32Array> {
  const counts = new Uint32Array(rows.length);
  await forEachRow(rows, pace, (row, index) => {
    counts[index] = encodeRow(tokenizer, row).length;
  });
  return counts;
}

/** Interpolated between neighbours, as NumPy does, then rounded down. 0 for none. */
export function percentileOf(
  counts: Iterable<number>,
  percent: number,
): number {
  const sorted = Uint32Array.from(counts).sort();
  // In hundredths of a rank, so that a whole result is not rounded to just under.
  const position = percent * (sorted.length - 1);
  const rank = Math.floor(position / 100);
  const below = sorted[rank] ?? 0;
  const above = sorted[rank + 1] ?? below;
  return below + Math.floor(((above - below) * (position - 100 * rank)) / 100);
}
