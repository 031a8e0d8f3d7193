/**
 * What vLLM and SGLang have alike behind their routes: a prefix cache, requests that
 * advance a token at a time, and pauses. It records the weights behind every reply.
 */

import { randomInt } from "node:crypto";
import { setImmediate, setTimeout } from "node:timers/promises";
import { readArchitecture } from "../../../lib/model/config.ts";
import { loadTokenizer } from "../../../lib/model/tokenizer.ts";
import { randomStream } from "../../../lib/random.ts";
import { type Distributions, draw, type Filters } from "./draw.ts";
import { forward, type Lora, type Position, readCheckpoint } from "./model.ts";

export interface Order extends Filters {
  promptIds: number[];
  maxTokens: number;
  seed: number | null;
  stop: string[];
  stopIds: number[];
  /** What the prefix cache knows the adapter by. */
  cacheKey: string;
  /** The server's record of the adapter, to tell which are in use. */
  adapter: object | null;
  /** Asked at every token. */
  lora(): Lora | null;
}

export interface Weights {
  /** The adapter's, or without one the checkpoint's. */
  folder: string;
  digest: string;
}

export interface Sample {
  promptIds: number[];
  ids: number[];
  finish: "stop" | "length" | "abort" | null;
  /** The id or string that stopped it. */
  matched: number | string | null;
  /** All that had a part in it, cached blocks included. More than one is a fault. */
  weights: Weights[];
}

export interface Token {
  id: number;
  distributions: Distributions;
}

/** What a test sees and sets. It outlives a restart. */
export interface Bench {
  samples: Sample[];
  /** Replies wait once they have this many tokens. */
  holdAt: number;
}

export async function until(condition: () => boolean): Promise<void> {
  while (!condition()) await setTimeout(2);
}

export class Scheduler {
  readonly architecture;
  readonly tokenizer;
  checkpoint;
  readonly running = new Map<Sample, Order>();
  /** New requests wait in either state; running ones only when frozen. */
  state: "serving" | "paused" | "frozen" = "serving";
  #cache = new Map<string, { position: Position; weights: Weights }>();
  /** Rises when running requests lose their keys and values. */
  #preemptions = 0;
  #bench: Bench;
  #block: number;

  /** The prefix cache reuses whole blocks of `block` tokens, or at 0 nothing. */
  constructor(model: string, tokenizer: string, bench: Bench, block: number) {
    this.architecture = readArchitecture(model);
    this.tokenizer = loadTokenizer(tokenizer);
    this.checkpoint = readCheckpoint(model);
    this.#bench = bench;
    this.#block = block;
  }

  clearCache(): void {
    this.#cache.clear();
    this.#preemptions++;
  }

  abortAll(): void {
    for (const sample of this.running.keys()) sample.finish ??= "abort";
  }

  drained(): Promise<void> {
    return until(() => this.running.size === 0);
  }

  /** A tensor that the folder lacks keeps its old values. */
  reload(folder: string): void {
    const read = readCheckpoint(folder);
    const tensors = new Map([...this.checkpoint.tensors, ...read.tensors]);
    this.checkpoint = { ...read, tensors };
  }

  /** Calls `emit` for each token, and with none if the reply is aborted. */
  async generate(
    order: Order,
    gone: AbortSignal,
    admits: () => boolean,
    emit: (sample: Sample, token?: Token) => void,
  ): Promise<void> {
    const { promptIds } = order;
    const sample: Sample = {
      promptIds,
      ids: [],
      finish: null,
      matched: null,
      weights: [],
    };
    const ready = () => gone.aborted || (this.state === "serving" && admits());
    while (!ready()) await until(ready);
    if (gone.aborted) return;
    this.running.set(sample, order);
    this.#bench.samples.push(sample);
    const random = randomStream(order.seed ?? randomInt(2 ** 40));
    const held = () =>
      this.state === "frozen" || sample.ids.length >= this.#bench.holdAt;
    let [past, preemptions] = [[], this.#preemptions];
    try {
      while (!sample.finish) {
        await setImmediate();
        await until(() => gone.aborted || sample.finish !== null || !held());
        if (gone.aborted) sample.finish = "abort";
        if (sample.finish) return emit(sample);
        if (preemptions !== this.#preemptions) {
          [past, preemptions] = [[], this.#preemptions];
        }
        const all = [...promptIds, ...sample.ids];
        const logits = this.#catchUp(order, sample, all, past);
        const token = draw(logits, new Set(all), order, random);
        sample.ids.push(token.id);
        this.#checkStops(order, sample, token.id);
        emit(sample, token);
      }
    } finally {
      this.running.delete(sample);
    }
  }

  #catchUp(order: Order, sample: Sample, ids: number[], past: Position[]) {
    const lora = order.lora();
    const { folder, digest } = lora ?? this.checkpoint;
    const note = (weights: Weights) => {
      const same = (other: Weights) =>
        other.digest === weights.digest && other.folder === weights.folder;
      if (!sample.weights.some(same)) sample.weights.push(weights);
    };
    const spare = order.promptIds.length - 1;
    const cacheable = this.#block && spare - (spare % this.#block);
    let logits: Float32Array;
    while (past.length < ids.length) {
      const place = past.length;
      const key =
        place < cacheable && `${order.cacheKey}/${ids.slice(0, place + 1)}`;
      const cached = key && this.#cache.get(key);
      note(cached ? cached.weights : { folder, digest });
      if (cached) {
        past.push(cached.position);
        continue;
      }
      const { architecture, checkpoint } = this;
      logits = forward(architecture, checkpoint, lora, ids[place], past);
      const weights = { folder, digest };
      if (key) this.#cache.set(key, { position: past[place], weights });
    }
    return logits;
  }

  #checkStops(order: Order, sample: Sample, id: number): void {
    const text = order.stop.length > 0 ? this.tokenizer.decode(sample.ids) : "";
    sample.matched = order.stopIds.includes(id)
      ? id
      : (order.stop.find((stop) => text.includes(stop)) ?? null);
    if (sample.matched !== null) sample.finish = "stop";
    else if (sample.ids.length >= order.maxTokens) sample.finish = "length";
  }
}
