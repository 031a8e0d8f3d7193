/** What a set of rows holds, and what in it would hinder training. */

import { readGold } from "../rewards/number.ts";
import { findField } from "./columns.ts";
import { findGold } from "./layouts.ts";
import { forEachRow, type Pace } from "./pace.ts";
import { keyOf, keyOfText } from "./pool.ts";
import type { Rows } from "./rows.ts";
import type { Fields } from "./source.ts";
import { percentileOf } from "./tokens.ts";

export interface Spread {
  min: number;
  median: number;
  p90: number;
  max: number;
}

/** How many there are, and the place of the first. */
export interface Tally {
  count: number;
  first: string | null;
}

export interface Profile {
  rows: number;
  distinctPrompts: number;
  /** Prompts that have more than one gold. */
  conflictingPrompts: Tally;
  withoutPrompt: Tally;
  withoutGold: Tally;
  /** Golds that the number reward cannot read. */
  notNumbers: Tally;
  columns: string[];
  promptColumn: string | null;
  goldColumn: string | null;
  promptCharacters: Spread;
}

const MAX_COLUMNS = 200;
/** In place of a prompt's gold, once it is known to have several. */
const SEVERAL = -1;
const NONE = -2;

export async function profileOf(
  rows: Rows,
  fields: Fields,
  pace: Pace,
): Promise<Profile> {
  const tally = (): Tally => ({ count: 0, first: null });
  const tallies = {
    conflictingPrompts: tally(),
    withoutPrompt: tally(),
    withoutGold: tally(),
    notNumbers: tally(),
  };
  const names = new Set<string>();
  const golds = new Map<number, number>();
  const lengths = new Uint32Array(rows.length);
  let promptColumn: string | null = null;
  let goldColumn: string | null = null;

  await forEachRow(rows, pace, (row, index) => {
    const { messages, gold, columns, place } = row;
    const note = (name: keyof typeof tallies): void => {
      tallies[name].count++;
      tallies[name].first ??= place;
    };
    for (const name of Object.keys(columns)) {
      if (names.size < MAX_COLUMNS) names.add(name);
    }
    promptColumn ??= findField(columns, "prompt", fields)?.name ?? null;
    goldColumn ??= findGold(columns, fields)?.name ?? null;
    lengths[index] = messages.reduce((n, { content }) => n + content.length, 0);
    if (gold === null) note("withoutGold");
    else if (readGold(gold) === null) note("notNumbers");
    if (messages.length === 0) return note("withoutPrompt");

    const key = keyOf(row, null);
    const known = golds.get(key) ?? NONE;
    const own = gold === null ? known : keyOfText(gold);
    const conflicts = known >= 0 && known !== own;
    if (conflicts) note("conflictingPrompts");
    if (known !== SEVERAL) golds.set(key, conflicts ? SEVERAL : own);
  });

  return {
    rows: rows.length,
    distinctPrompts: golds.size,
    ...tallies,
    columns: [...names],
    promptColumn,
    goldColumn,
    promptCharacters: spreadOf(lengths),
  };
}

export function spreadOf(counts: Uint32Array): Spread {
  return {
    min: percentileOf(counts, 0),
    median: percentileOf(counts, 50),
    p90: percentileOf(counts, 90),
    max: percentileOf(counts, 100),
  };
}
