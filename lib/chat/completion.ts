/**
 * A chat's replies, sampled a few tokens at a time. Each choice is a session of the
 * engine, so its tokens stay in the cache from one piece to the next.
 */

import { randomUUID } from "node:crypto";
import { at } from "../arrays.ts";
import { requestSettings } from "../engine/requests.ts";
import { InputError } from "../errors.ts";
import { deriveSeed } from "../random.ts";
import { Choice } from "./choice.ts";
import type { JobModel } from "./job-model.ts";
import { type ChatOrder, ChatRefusal, type Piece } from "./protocol.ts";

const PIECE_TOKENS = 4;

export class Completion {
  readonly promptIds: number[];
  readonly #model: JobModel;
  readonly #order: ChatOrder;
  readonly #maxTokens: number;
  readonly #choices: { index: number; session: string; choice: Choice }[];

  constructor(model: JobModel, order: ChatOrder) {
    this.#model = model;
    this.#order = order;
    this.promptIds = encode(model, order);
    const maxTokens = replyRoom(model, order, this.promptIds.length);
    this.#maxTokens = maxTokens;
    const ending = { maxTokens, kept: model.job.sampling, dropped: order.stop };
    this.#choices = order.seeds.map((_, index) => ({
      index,
      session: randomUUID(),
      choice: new Choice(model.tokenizer, ending),
    }));
  }

  /** `policy` is the weights' name in the engine. Empty once all have ended. */
  async next(policy: string | null): Promise<Piece[]> {
    const { engine, job, tokenizer } = this.#model;
    const { seeds, temperature, filters } = this.#order;
    const going = this.#choices.filter(({ choice }) => !choice.end);
    if (going.length === 0) return [];
    const sampling = { ...job.sampling, ignoreStop: false };
    const { stopIds } = requestSettings(sampling, tokenizer.stopIds);
    const samples = await engine.sample(
      policy,
      going.map(({ index, session, choice: { ids } }) => ({
        ...filters,
        temperature,
        stopIds,
        session,
        promptIds: this.promptIds.concat(ids),
        seeds: [deriveSeed(at(seeds, index), ids.length)],
        maxTokens: Math.min(PIECE_TOKENS, this.#maxTokens - ids.length),
      })),
    );
    return going.map(({ index, choice }, i) => ({
      index,
      ...choice.take(at(at(samples, i), 0)),
    }));
  }

  release(policy: string | null): Promise<void> {
    const sessions = this.#choices.map(({ session }) => session);
    return this.#model.engine.release(policy, sessions);
  }
}

function encode({ tokenizer }: JobModel, { messages }: ChatOrder): number[] {
  try {
    const ids = tokenizer.encodeChat(messages);
    if (ids.length > 0) return ids;
    throw new InputError("The messages are empty, so nothing can follow them.");
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new ChatRefusal("order", error.message, "messages");
  }
}

/** The default gives way to the context. What was asked for does not. */
function replyRoom(
  { job, context }: JobModel,
  { maxTokens }: ChatOrder,
  promptTokens: number,
): number {
  const room = context - promptTokens;
  const sizes = `The messages have ${promptTokens} tokens and the context is ${context}`;
  if (room < 1) {
    throw new ChatRefusal("order", `${sizes}. Shorten them.`, "messages");
  }
  if (maxTokens !== null && maxTokens > room) {
    const message = `${sizes}, so a reply can have at most ${room}.`;
    throw new ChatRefusal("order", message, "max_completion_tokens");
  }
  return maxTokens ?? Math.min(job.sampling.maxTokens, room);
}
