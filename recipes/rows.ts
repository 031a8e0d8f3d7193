/** What the recipes' generators and converters share. */

import { z } from "zod";
import type { Columns } from "../lib/data/define.ts";
import { show } from "../lib/data/values.ts";
import { InputError } from "../lib/errors.ts";
import type { Message } from "../lib/model/tokenizer.ts";

export const rowCount = z.int().min(1).max(1_000_000);

/** A column that must hold text, or a number, which is given as text. */
export function textOf(row: Columns, column: string): string {
  const value = row[column];
  if (typeof value === "string" || typeof value === "number") {
    return String(value);
  }
  const found = Object.keys(row).slice(0, 20).map(show).join(", ");
  throw new InputError(
    `the converter needs text in the column ${show(column)}. The row has ${found || "no columns"}.`,
  );
}

/** Without a system message if `system` is null or empty. */
export function chat(
  system: string | null,
  user: string,
  assistant?: string,
): Message[] {
  return [
    ...(system ? [{ role: "system", content: system }] : []),
    { role: "user", content: user },
    ...(assistant ? [{ role: "assistant", content: assistant }] : []),
  ];
}
