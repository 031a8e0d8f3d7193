/** Rows are reached by index, so that a million need not be objects at once. */

import type { Message } from "../model/tokenizer.ts";
import type { Columns } from "./define.ts";

export interface Row {
  /**
   * The prompt, with the job's system message if the file gave text. It is empty
   * if an environment is to make it. For SFT, it ends with the reply.
   */
  messages: Message[];
  /** The right answer, with every digit that the file had. */
  gold: string | null;
  columns: Columns;
  /** For messages, such as "problems.jsonl, line 40". */
  place: string;
}

/** An array is one. Others make a new object at each call. */
export interface Rows<Item = Row> extends Iterable<Item> {
  readonly length: number;
  at(index: number): Item | undefined;
}

export function rowAt<Item>(rows: Rows<Item>, index: number): Item {
  const row = rows.at(index);
  if (row !== undefined) return row;
  throw new RangeError(`No row ${index} among ${rows.length}.`);
}

export function lazyRows<Item>(
  length: number,
  make: (index: number) => Item,
): Rows<Item> {
  return {
    length,
    at: (index) =>
      index >= -length && index < length
        ? make(index < 0 ? index + length : index)
        : undefined,
    *[Symbol.iterator](): Generator<Item> {
      for (let index = 0; index < length; index++) yield make(index);
    },
  };
}

/** The rows at `indices`, in that order. */
export function picked<Item>(
  rows: Rows<Item>,
  indices: Rows<number>,
): Rows<Item> {
  return lazyRows(indices.length, (index) =>
    rowAt(rows, rowAt(indices, index)),
  );
}

export function indicesBelow(length: number): Uint32Array {
  return new Uint32Array(length).map((_, index) => index);
}
