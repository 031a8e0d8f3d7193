/** A column's value as chat messages. */

import { InputError } from "../errors.ts";
import type { Message } from "../model/tokenizer.ts";
import { isMapping, show } from "./values.ts";

const ROLES = { prompt: "user", reply: "assistant" };

/** Text becomes one message. A list's messages keep any other keys that they have. */
export function messagesOf(
  value: unknown,
  what: keyof typeof ROLES,
  place: string,
): Message[] {
  if (isEmpty(value)) {
    throw new InputError(
      `${place}: the ${what} is empty. Fill it in, or delete the row if it holds a note, units or a total.`,
    );
  }
  if (typeof value === "string") return [{ role: ROLES[what], content: value }];
  if (!Array.isArray(value)) {
    throw new InputError(
      `${place}: the ${what} must be text or a list of messages, not ${show(value)}.`,
    );
  }
  return value.map((item, index) => {
    const content = isMapping(item) ? contentOf(item) : undefined;
    if (content !== undefined && typeof item.role === "string") {
      return content === item.content ? item : { ...item, content };
    }
    throw new InputError(
      `${place}: message ${index + 1} of the ${what} needs a "role" and a "content" that are text.`,
    );
  });
}

export function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === null || (Array.isArray(value) && value.length === 0);
}

/** Content may be a list of text parts, and a tool call need have none. */
function contentOf({
  content,
  tool_calls,
}: Record<string, unknown>): string | undefined {
  if (typeof content === "string") return content;
  if (!Array.isArray(content)) return !content && tool_calls ? "" : undefined;
  const texts = content.map((part) => isMapping(part) && part.text);
  return texts.every((text) => typeof text === "string")
    ? texts.join("")
    : undefined;
}

export function endsWithReply(messages: Message[]): boolean {
  return messages.at(-1)?.role === "assistant";
}

/** The messages have no more tokens than this, apart from those of the template. */
export function textBytes(messages: Message[]): number {
  let bytes = 0;
  for (const { role: _, content, ...others } of messages) {
    // A template may also write out the other keys, such as `tool_calls`.
    const extra = Object.keys(others).length > 0;
    const text = extra ? content + JSON.stringify(others, null, 1) : content;
    const size = Buffer.byteLength(text);
    // A tokenizer may normalise first, and a few characters then grow.
    bytes +=
      size === text.length
        ? size
        : Math.max(size, Buffer.byteLength(text.normalize("NFKC")));
  }
  return bytes;
}
