/** What the check asks a server, and what the learner's own engine says of it. */

import { randomUUID } from "node:crypto";
import { at, sum } from "../arrays.ts";
import type { Engine, Sample, SampleRequest } from "../engine/engine.ts";
import type { Adapter } from "../model/adapter.ts";
import type { Tokenizer } from "../model/tokenizer.ts";

/** Each leaves a model in doubt, since two models that are certain agree. */
const OPENINGS = [
  "The best thing about",
  "She opened the door and",
  "def main(",
  "In 1987, a",
  "Q: Why do",
  "Il était une",
  "3, 14, 8,",
  "My list:\n-",
];
const REPLY_TOKENS = 6;

/** Greedy, unless `settings` say otherwise. */
export function checkRequests(
  tokenizer: Tokenizer,
  settings: Partial<SampleRequest> = {},
): SampleRequest[] {
  return OPENINGS.map((text) => ({
    promptIds: tokenizer.encodeRaw(text),
    seeds: [0],
    temperature: 0,
    maxTokens: REPLY_TOKENS,
    stopIds: [],
    ...settings,
  }));
}

export interface Exchange extends Sample {
  promptIds: number[];
}

export function logprobsOf(exchanges: Exchange[]): number[] {
  return exchanges.flatMap(({ logprobs }) => logprobs);
}

/** The mean distance in nats, over the tokens that both lists have a value for. */
export function gap(a: number[], b: (number | null)[]): number {
  const gaps = b.flatMap((value, i) =>
    value === null ? [] : [Math.abs(value - at(a, i))],
  );
  return gaps.length < a.length / 4 ? Infinity : sum(gaps) / gaps.length;
}

/**
 * A job that trains all weights frees the base model. A server that comes later is
 * compared with what is remembered, as far as it says what an earlier one said.
 */
export class Scorer {
  readonly #engine: Engine;
  readonly #remembered = new Map<string, number>();
  #live = true;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** The engine is about to free the base model. */
  detach(): void {
    this.#live = false;
  }

  /** The base model's log-prob of each sampled token, or null if it is not known. */
  async base(
    exchanges: Exchange[],
    temperature: number,
  ): Promise<(number | null)[]> {
    const keys = exchanges.flatMap(({ promptIds, ids }) =>
      ids.map((_, i) => [temperature, promptIds, ids.slice(0, i + 1)].join()),
    );
    if (this.#live) {
      const values = await this.#score(null, exchanges, temperature);
      for (const [i, key] of keys.entries()) {
        this.#remembered.set(key, at(values, i));
      }
    }
    return keys.map((key) => this.#remembered.get(key) ?? null);
  }

  async adapted(adapter: Adapter, exchanges: Exchange[]): Promise<number[]> {
    const name = `trial/${randomUUID()}`;
    await this.#engine.loadAdapter(name, adapter);
    try {
      return await this.#score(name, exchanges, 1);
    } finally {
      await this.#engine.unloadAdapter(name);
    }
  }

  async #score(
    adapter: string | null,
    exchanges: Exchange[],
    temperature: number,
  ): Promise<number[]> {
    const sequences = exchanges.map(({ promptIds, ids }) => ({
      ids: [...promptIds, ...ids],
      mask: [...promptIds.map(() => 0), ...ids.map(() => 1)],
    }));
    const scores = await this.#engine.score(adapter, sequences, temperature);
    return scores.flatMap(({ logprobs }) => [...logprobs]);
  }
}
