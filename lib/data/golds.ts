/** Refuses a gold that a reward could not use, or that might be misread. */

import { InputError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import { readGold } from "../rewards/number.ts";
import { checkGradable } from "../rewards/rows.ts";
import { missingColumn } from "./columns.ts";
import type { RawRow } from "./formats/format.ts";
import { findGold } from "./layouts.ts";
import type { Row } from "./rows.ts";
import type { Fields, SingleSource } from "./source.ts";
import { show } from "./values.ts";

/** The built-in rewards that always compare a reply with its gold. */
const NEED_GOLD = ["number", "math", "exact", "choice"];

export function checkGold(
  row: Row,
  fields: Fields,
  rewards: Job["rewards"],
): void {
  const { gold, place } = row;
  checkGradable(row, rewards);
  if (gold === null) {
    const compares = rewards.some((reward) =>
      "matchGold" in reward
        ? reward.matchGold
        : NEED_GOLD.includes(reward.type),
    );
    if (!compares) return;
    throw findGold(row.columns, fields)
      ? new InputError(`${place}: the gold is empty.`)
      : missingColumn(row, "gold", fields);
  }
  const numeric = rewards.some(({ type }) => type === "number");
  if (numeric && !/^\d{1,30}$/.test(gold) && readGold(gold) === null) {
    const comma = mayHaveDecimalComma(gold)
      ? " If its comma is a decimal one, set the source's decimalMark to comma."
      : "";
    throw new InputError(
      `${place}: the gold ${show(gold)} is not a number such as 1234, 1,234.5 or 3/4, which the number reward needs. Correct it, name another column in data.fields.gold, or use a reward of your own.${comma}`,
    );
  }
}

export function mayHaveDecimalComma(gold: string): boolean {
  return /^-?[\d.\s]+,\d+$/.test(gold);
}

/** `raw` with a decimal point in its gold. It guesses at nothing. */
export function withDecimalPoint(
  raw: RawRow,
  fields: Fields,
  mark: SingleSource["decimalMark"],
): RawRow {
  if (raw.delimiter === undefined && mark !== "comma") return raw;
  const { name, value } = findGold(raw.columns, fields) ?? {};
  if (name === undefined || typeof value !== "string") return raw;
  const gold = value.trim();
  if (raw.delimiter && /^-?\d[.,]\d{5}E\+[1-9]\d$/.test(gold)) {
    throw new InputError(
      `${raw.place}: the gold ${show(gold)} is how a spreadsheet rounds a long number. Format that column as text, enter the digits again, and save it.`,
    );
  }
  // Spreadsheets use semicolons where the decimal mark is a comma.
  if (
    !mark &&
    raw.delimiter === ";" &&
    /^-?[1-9]\d{0,2}[.,]\d{3}$/.test(gold)
  ) {
    throw new InputError(
      `${raw.place}: in a file with semicolons, the gold ${show(gold)} may have thousands or decimals. Set the source's decimalMark to point or comma.`,
    );
  }
  const isLocal = /^-?(\d+|\d{1,3}([.\s]\d{3})+)(,\d+)?$/.test(gold);
  if (mark !== "comma" || !isLocal) return raw;
  const pointed = gold.replace(/[.\s]/g, "").replace(",", ".");
  return { ...raw, columns: { ...raw.columns, [name]: pointed } };
}
