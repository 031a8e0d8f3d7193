/** Picks the prompt and the gold out of a row's columns. */

import { InputError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import type { Message } from "../model/tokenizer.ts";
import type { RawRow } from "./formats.ts";
import { isMapping, show } from "./values.ts";

type Field = "prompt" | "gold";

/** In order of preference: MATH has both an `answer` and a worked `solution`. */
const USUAL_NAMES: Record<Field, string[]> = {
  prompt: ["prompt", "messages", "question", "problem"],
  gold: ["gold", "answer", "ground_truth", "solution"],
};

export function promptOf(row: RawRow, data: Job["data"]): Message[] {
  const value = fieldOf(row, "prompt", data);
  if (value === undefined) throw missingColumn(row, "prompt", data);
  if (value === null || (typeof value === "string" && value.trim() === "")) {
    throw new InputError(`${row.place}: the prompt is empty.`);
  }
  if (Array.isArray(value)) return messagesOf(value, row.place);
  if (typeof value !== "string") {
    throw new InputError(
      `${row.place}: the prompt must be text or a list of messages, not ${show(value)}.`,
    );
  }
  const user = { role: "user", content: value };
  return data.system
    ? [{ role: "system", content: data.system }, user]
    : [user];
}

/** A worked solution gives what follows its last `####`. */
export function goldOf(row: RawRow, data: Job["data"]): string | null {
  const value = fieldOf(row, "gold", data);
  if (value === undefined && data.fields.gold !== null) {
    throw missingColumn(row, "gold", data);
  }
  if (value === undefined || value === null) return null;
  if (typeof value !== "string") return JSON.stringify(value);
  return value.split(/#{4,}/).at(-1)?.trim() || null;
}

export function missingGold(row: RawRow, data: Job["data"]): InputError {
  return fieldOf(row, "gold", data) === undefined
    ? missingColumn(row, "gold", data)
    : new InputError(`${row.place}: the gold is empty.`);
}

function namesOf(field: Field, { fields }: Job["data"]): string[] {
  const mapped = fields[field];
  return mapped ? [mapped] : USUAL_NAMES[field];
}

/** Undefined if the row has no such column, and null if it is there but null. */
function fieldOf(
  { columns }: RawRow,
  field: Field,
  data: Job["data"],
): unknown {
  const keys = Object.keys(columns);
  let value: unknown;
  for (const name of namesOf(field, data)) {
    const key = keys.includes(name)
      ? name
      : keys.find((key) => key.trim().toLowerCase() === name.toLowerCase());
    if (key !== undefined) value ??= columns[key];
  }
  return value;
}

function missingColumn(
  row: RawRow,
  field: Field,
  data: Job["data"],
): InputError {
  const wanted = namesOf(field, data).map(show).join(" or ");
  const found = Object.keys(row.columns).slice(0, 20).map(show).join(", ");
  return new InputError(
    `${row.place}: there is no ${field} column (${wanted}). The row has ${found || "no columns"}. Name the right one in data.fields.${field}.`,
  );
}

function messagesOf(items: unknown[], place: string): Message[] {
  const messages = items.map((item, index) => {
    if (isMessage(item)) return item;
    throw new InputError(
      `${place}: message ${index + 1} of the prompt needs a "role" and a "content" that are text.`,
    );
  });
  const last = messages.at(-1);
  if (!last) throw new InputError(`${place}: the prompt is empty.`);
  if (last.role === "assistant") {
    throw new InputError(
      `${place}: the prompt ends with an assistant message, so the model would see a reply before it writes its own. Remove that message.`,
    );
  }
  return messages;
}

function isMessage(value: unknown): value is Message {
  return (
    isMapping(value) &&
    typeof value.role === "string" &&
    typeof value.content === "string"
  );
}
