/** A recipe's reward fails on a gold that it cannot use, so that this is not a 0. */

import { show } from "../lib/data/values.ts";

/** The gold without its commas. `kind` says in words what `form` matches. */
export function requireGold(
  gold: string | null,
  form: RegExp,
  kind: string,
): string {
  const plain = gold?.replaceAll(",", "").trim();
  if (plain !== undefined && form.test(plain)) return plain;
  const fault =
    gold === null ? "The row has no gold" : `The gold is ${show(gold)}`;
  throw new Error(`${fault}, and this reward needs ${kind}.`);
}
