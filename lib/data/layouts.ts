/** From a row's columns to its messages and its gold. */

import { InputError } from "../errors.ts";
import type { Message } from "../model/tokenizer.ts";
import {
  type Found,
  findColumn,
  findField,
  missingColumn,
  VERL_GOLD,
} from "./columns.ts";
import type { Columns } from "./define.ts";
import type { RawRow } from "./formats/format.ts";
import { endsWithReply, isEmpty, messagesOf } from "./messages.ts";
import type { Row } from "./rows.ts";
import type { Fields } from "./source.ts";
import { isMapping } from "./values.ts";

export interface Layout {
  fields: Fields;
  system: string | null;
  /** A prompt; that and its reply; or a prompt if there is one. */
  needs: "prompt" | "example" | "nothing";
}

export function rowOf(raw: RawRow, layout: Layout): Row {
  const { columns, place } = raw;
  const prompt = findField(columns, "prompt", layout.fields);
  const found = findGold(columns, layout.fields);
  if (!found && layout.fields.gold) {
    throw missingColumn(raw, "gold", layout.fields);
  }
  const gold = goldText(found?.value);
  const absent = !prompt || isEmpty(prompt.value);
  if (absent && layout.needs === "nothing" && !layout.fields.prompt) {
    return { messages: [], gold, columns, place };
  }
  if (!prompt) throw missingColumn(raw, "prompt", layout.fields);

  const given = messagesOf(prompt.value, "prompt", place);
  if (layout.system && typeof prompt.value === "string") {
    given.unshift({ role: "system", content: layout.system });
  }
  const messages =
    layout.needs === "example"
      ? withReply(given, raw, layout.fields)
      : withoutReply(given, prompt.name, layout, place);
  return { messages, gold, columns, place };
}

/** A gold's own column, else verl's, else the reply of one of TRL's layouts. */
export function findGold(columns: Columns, fields: Fields): Found | undefined {
  const own = findField(columns, "gold", fields);
  if (own || fields.gold !== null) return own;
  const verl = findColumn(columns, VERL_GOLD);
  if (verl) return verl;
  const completion = findColumn(columns, "completion");
  if (completion && !Array.isArray(completion.value)) return completion;
  const chat = completion ?? findColumn(columns, "messages");
  const last: unknown = Array.isArray(chat?.value) ? chat.value.at(-1) : null;
  return chat && isMapping(last) && last.role === "assistant"
    ? { name: `${chat.name}[-1].content`, value: last.content }
    : undefined;
}

/** A worked solution gives what follows its last `####`. */
export function goldText(value: unknown): string | null {
  if (value === undefined || value === null) return null;
  if (typeof value !== "string") return JSON.stringify(value);
  const marker = value.lastIndexOf("####");
  return value.slice(marker < 0 ? 0 : marker + 4).trim() || null;
}

function withReply(prompt: Message[], raw: RawRow, fields: Fields): Message[] {
  if (endsWithReply(prompt) && !fields.reply) return prompt;
  const found = findField(raw.columns, "reply", fields);
  if (!found) throw missingColumn(raw, "reply", fields);
  const value =
    typeof found.value === "number" ? `${found.value}` : found.value;
  const reply = messagesOf(value, "reply", raw.place);
  if (endsWithReply(reply)) return [...prompt, ...reply];
  throw new InputError(
    `${raw.place}: the reply must end with an assistant message.`,
  );
}

/** A `messages` column may hold a whole conversation, as TRL's does for SFT. */
function withoutReply(
  given: Message[],
  column: string,
  { needs }: Layout,
  place: string,
): Message[] {
  if (!endsWithReply(given)) return given;
  const prompt = given.slice(0, -1);
  const name = column.trim().toLowerCase();
  const isWhole =
    name === "messages" || (needs === "nothing" && name !== "prompt");
  if (isWhole && prompt.length > 0 && !endsWithReply(prompt)) return prompt;
  throw new InputError(
    `${place}: the prompt ends with an assistant message, so the model would see a reply before it writes its own. Remove that message.`,
  );
}
