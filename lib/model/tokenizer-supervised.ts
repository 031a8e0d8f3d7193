/** Finds which tokens of a whole conversation the assistant wrote. */

import { sharedLength } from "../arrays.ts";
import type { ChatOptions, Message } from "./chat-template.ts";

export interface Supervised {
  ids: number[];
  /** 1 for each id that is trained on. The first is always 0. */
  mask: number[];
}

interface SupervisedParts {
  render(messages: Message[], options: ChatOptions): string;
  encode(text: string): number[];
  /** The text of each token that ends a reply. */
  ends: string[];
}

/** Of private use, so that no reply starts or ends with it. */
const BLANK = { role: "assistant", content: "\u{f8ff}" };

export function encodeSupervised(
  parts: SupervisedParts,
  messages: Message[],
  on: "replies" | "text",
  { tools }: ChatOptions = {},
): Supervised {
  const text = parts.render(messages, { tools, generate: false });
  const ids = parts.encode(text);
  const mask = ids.map((): number => (on === "text" ? 1 : 0));
  /** A token that lies across the offset is not before it. */
  const tokensBefore = (offset: number): number =>
    sharedLength(ids, parts.encode(text.slice(0, offset)));

  for (const [index, { role }] of messages.entries()) {
    if (on === "text" || role !== "assistant") continue;
    // Templates rewrite earlier turns, so a reply is what changes when it is blanked.
    const blanked = parts.render(messages.with(index, BLANK), {
      tools,
      generate: false,
    });
    const prompt =
      index > 0 ? parts.render(messages.slice(0, index), { tools }) : null;
    const start =
      prompt !== null && text.startsWith(prompt)
        ? prompt.length
        : sharedLength(text, blanked);
    const end = pastEnd(text, text.length - sharedEnd(text, blanked), parts);
    mask.fill(1, tokensBefore(start), tokensBefore(end));
  }
  return { ids, mask: mask.fill(0, 0, 1) };
}

/** The offset after the end token, if one is the next thing in the text. */
function pastEnd(
  text: string,
  offset: number,
  { ends }: SupervisedParts,
): number {
  const rest = text.slice(offset).trimStart();
  const end = ends.find((token) => rest.startsWith(token));
  return end ? text.length - rest.length + end.length : offset;
}

function sharedEnd(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.at(-1 - length) === b.at(-1 - length)) length++;
  return length;
}
