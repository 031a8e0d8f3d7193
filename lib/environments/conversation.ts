/**
 * An episode as token ids. A sequence only grows: a reply goes in as it was
 * sampled, and the template gives only what lies between two replies. So a
 * template that would rewrite earlier turns, as Qwen3's drops their thinking,
 * cannot part a reply from the context that it was sampled in.
 */

import { randomUUID } from "node:crypto";
import { at } from "../arrays.ts";
import type { Sample, Sequence } from "../engine/engine.ts";
import { CohortError } from "../errors.ts";
import type { Message, Tokenizer } from "../model/tokenizer.ts";
import type { GradedReply } from "../transport/messages.ts";
import type { Offer, ToolFormat } from "./tools/formats.ts";
import type { ToolSchema } from "./tools/toolbox.ts";

export type ChatTokenizer = Pick<
  Tokenizer,
  "encode" | "renderChat" | "controlTokens" | "stopIds"
>;

export type Tokens = Required<
  Pick<GradedReply, "ids" | "mask" | "logprobs" | "actions" | "segments">
>;

/** Stands for the last reply, to find where the template goes on from it. */
const REPLY = randomUUID();
/** Put inside a control token's text, which is then encoded in two parts. */
const BREAK = randomUUID();

export class Conversation {
  readonly #tokenizer: ChatTokenizer;
  readonly #offer: (messages: Message[]) => Offer;
  readonly #sequences: Sequence[] = [];
  readonly #samples: Sample[] = [];
  /** Those of the current sequence, each reply as its text. */
  #messages: Message[] = [];
  /** What the policy is shown next, and has not yet replied to. */
  #shown: number[] = [];
  #continues = false;

  constructor(
    tokenizer: ChatTokenizer,
    format: ToolFormat,
    tools: ToolSchema[],
  ) {
    this.#tokenizer = tokenizer;
    this.#offer = (messages) =>
      tools.length > 0 ? format.offer(messages, tools) : { messages };
  }

  /** The ids that the next reply follows. */
  get prompt(): number[] {
    const before = this.#continues ? this.#current.ids : [];
    return before.concat(this.#shown);
  }

  /** Without an observation that no reply followed. */
  get tokens(): Tokens {
    return {
      ids: this.#sequences.flatMap(({ ids }) => ids),
      mask: this.#sequences.flatMap(({ mask }) => mask),
      logprobs: this.#samples.flatMap(({ logprobs }) => logprobs),
      actions: this.#samples.map(({ ids }) => ids.length),
      segments: this.#sequences.map(({ ids }) => ids.length),
    };
  }

  /** Begins a sequence. */
  start(messages: Message[]): void {
    this.#messages = messages;
    this.#continues = false;
    this.#shown = this.#encode(this.#render(messages));
  }

  reply(sample: Sample, text: string): void {
    const before = this.#continues ? this.#sequences.pop() : undefined;
    const { ids = [], mask = [] } = before ?? {};
    const shown = this.#shown;
    this.#sequences.push({
      ids: [...ids, ...shown, ...sample.ids],
      mask: [...mask, ...shown.map(() => 0), ...sample.ids.map(() => 1)],
    });
    this.#samples.push(sample);
    this.#messages = [...this.#messages, { role: "assistant", content: text }];
  }

  /** Continues the sequence after a reply. */
  observe(messages: Message[]): void {
    this.#shown = this.#bridge(messages);
    this.#messages = [...this.#messages, ...messages];
    this.#continues = true;
  }

  get #current(): Sequence {
    return at(this.#sequences, this.#sequences.length - 1);
  }

  /** From the end of the last reply to the start of the next. */
  #bridge(messages: Message[]): number[] {
    const [, text] = this.#render([
      ...this.#messages.slice(0, -1),
      { role: "assistant", content: REPLY },
      ...messages,
    ]).split(REPLY);
    if (text === undefined) {
      throw new CohortError(
        "the chat template leaves out earlier replies. Set environment.history: false, or give another template.",
      );
    }
    const ids = this.#encode(text);
    const ends = (id = -1): boolean => this.#tokenizer.stopIds.includes(id);
    // The template ends the reply's turn, unless the policy did so itself.
    return ends(ids[0]) && ends(this.#current.ids.at(-1)) ? ids.slice(1) : ids;
  }

  /** A control token that a tool prints must not become one. */
  #render(given: Message[]): string {
    const { messages, tools } = this.#offer(given);
    const broken = (text: string, token: string): string =>
      text.replaceAll(token, () => token.slice(0, 1) + BREAK + token.slice(1));
    const plain = messages.map((message) => ({
      ...message,
      content: this.#tokenizer.controlTokens.reduce(broken, message.content),
    }));
    return this.#tokenizer.renderChat(plain, { tools });
  }

  #encode(text: string): number[] {
    return text.split(BREAK).flatMap((part) => this.#tokenizer.encode(part));
  }
}
