/** Rows with a key for each prompt, so that they can be split and mixed unread. */

import { hash } from "node:crypto";
import { sum } from "../arrays.ts";
import { shuffled } from "../random.ts";
import { MAX_ROWS, tooManyRows } from "./limits.ts";
import { endsWithReply } from "./messages.ts";
import {
  indicesBelow,
  lazyRows,
  picked,
  type Row,
  type Rows,
  rowAt,
} from "./rows.ts";

export interface Pool {
  rows: Rows;
  /** Equal for rows that have the same prompt. */
  keys: Rows<number>;
}

export const EMPTY: Pool = { rows: [], keys: [] };

/** 52 bits of a hash: among a million texts, two collide once in 9,000 sets. */
export function keyOfText(text: string): number {
  return Number.parseInt(hash("sha256", text).slice(0, 13), 16);
}

/** Neither the job's own system message nor an example's reply tells rows apart. */
export function keyOf(
  { messages, columns }: Row,
  system: string | null,
): number {
  if (messages.length === 0) return keyOfText(JSON.stringify(columns));
  const prompt = endsWithReply(messages) ? messages.slice(0, -1) : messages;
  const texts = prompt
    .filter(({ role, content }) => role !== "system" || content !== system)
    .map(({ role, content }) => `${role}\0${content.trim()}`);
  return keyOfText(texts.join("\0").normalize());
}

function part({ rows, keys }: Pool, indices: Rows<number>): Pool {
  return { rows: picked(rows, indices), keys: picked(keys, indices) };
}

export function first(pool: Pool, limit: number | null | undefined): Pool {
  return limit && limit < pool.rows.length
    ? part(pool, indicesBelow(limit))
    : pool;
}

export function where(pool: Pool, test: (key: number) => boolean): Pool {
  const indices = indicesBelow(pool.keys.length);
  return part(
    pool,
    indices.filter((index) => test(rowAt(pool.keys, index))),
  );
}

/**
 * Holds out one row each of some prompts, in a seeded order. Other rows with those
 * prompts go to neither side. `size` is given the number of distinct prompts.
 */
export function holdOut(
  pool: Pool,
  size: (prompts: number) => number,
  seed: number,
): { train: Pool; eval: Pool } {
  const seen = new Set<number>();
  const firsts = indicesBelow(pool.keys.length).filter(
    (index) => seen.size < seen.add(rowAt(pool.keys, index)).size,
  );
  const heldOut = part(pool, shuffled(firsts, seed).slice(0, size(seen.size)));
  const keys = new Set(heldOut.keys);
  return { train: where(pool, (key) => !keys.has(key)), eval: heldOut };
}

export function joined(pools: Pool[]): Pool {
  const join = <Item>(lists: Rows<Item>[]): Rows<Item> =>
    lazyRows(sum(lists.map(({ length }) => length)), (index) => {
      let rest = index;
      for (const list of lists) {
        if (rest < list.length) return rowAt(list, rest);
        rest -= list.length;
      }
      throw new RangeError(`No row ${index} in the mixture.`);
    });
  return {
    rows: join(pools.map(({ rows }) => rows)),
    keys: join(pools.map(({ keys }) => keys)),
  };
}

/**
 * Deals from the pools in turn, so that every stretch of the result has them in
 * proportion. A pool that runs out starts again, until each has been dealt whole.
 */
export function mixed(
  parts: { pool: Pool; weight: number }[],
  limit: number,
  name: string,
): Pool {
  const total = sum(parts.map(({ weight }) => weight));
  let offset = 0;
  const hands = parts.map(({ pool: { rows }, weight }) => {
    offset += rows.length;
    const start = offset - rows.length;
    return { start, size: rows.length, share: weight / total, dealt: 0 };
  });
  const needed = Math.max(...hands.map(({ size, share }) => size / share));
  if (Math.min(needed, limit) > MAX_ROWS) throw tooManyRows(name);

  const indices: number[] = [];
  const length = Math.min(limit, Math.round(needed));
  const unfinished = (): boolean =>
    hands.some(({ dealt, size }) => dealt < size);
  while (indices.length < length || (indices.length < limit && unfinished())) {
    const owed = ({ share, dealt }: (typeof hands)[number]): number =>
      share * (indices.length + 1) - dealt;
    const hand = hands.reduce((a, b) => (owed(b) > owed(a) ? b : a));
    indices.push(hand.start + (hand.dealt++ % hand.size));
  }
  return part(joined(parts.map(({ pool }) => pool)), indices);
}
