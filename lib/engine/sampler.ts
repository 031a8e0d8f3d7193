/**
 * Continuous batching for one policy. Each `step` admits the replies that the
 * cache has room for, runs their next tokens and any new prompts together, and
 * retires those that end. Replies that are still alike share one row.
 *
 * A reply is admitted with room for its longest outcome, so none is ever evicted.
 */

import { at, sum } from "../arrays.ts";
import { InputError } from "../errors.ts";
import { randomStream } from "../random.ts";
import { fineBucket } from "./buckets.ts";
import type { Sample, SampleRequest } from "./engine.ts";
import { type Draw, KvCache } from "./kv-cache.ts";
import { assertTokens, type Model, type Policy } from "./model.ts";
import { type TokenNode, TokenTrie } from "./token-trie.ts";

/** The most tokens in one step, and so the most replies in progress. */
const MAX_ROWS = 256;

interface Reply {
  request: SampleRequest;
  random: () => number;
  sample: Sample;
  done(): void;
}

interface Running extends Reply {
  /** The last token, whose row gives the next. */
  tip: TokenNode;
}

/** Slots that the reply may yet need. Its last token is never fed back. */
function remaining({ request, sample }: Reply): number {
  return request.maxTokens - 1 - sample.ids.length;
}

export class Sampler {
  readonly #model: Model;
  readonly #policy: Policy;
  readonly #trie = new TokenTrie();
  readonly #waiting: Reply[] = [];
  #running: Running[] = [];
  #cache: KvCache | undefined;

  constructor(model: Model, policy: Policy) {
    this.#model = model;
    this.#policy = policy;
  }

  get idle(): boolean {
    return this.#waiting.length + this.#running.length === 0;
  }

  /** Resolves within the `step` that ends the last of the replies. */
  add(requests: SampleRequest[]): Promise<Sample[][]> {
    for (const request of requests) this.#check(request);
    const start = (request: SampleRequest, seed: number): Promise<Sample> =>
      new Promise((resolve) => {
        const sample = { ids: [], logprobs: [], finished: false };
        const random = randomStream(seed);
        this.#waiting.push({
          request,
          random,
          sample,
          done: () => resolve(sample),
        });
      });
    return Promise.all(
      requests.map((request) =>
        Promise.all(request.seeds.map((seed) => start(request, seed))),
      ),
    );
  }

  step(): void {
    const cache = this.#admit();
    const rows = this.#chooseRows();
    const drawing: Running[] = [];
    const draws: Draw[] = [];
    for (const reply of this.#running) {
      const row = rows.get(reply.tip);
      if (row === undefined) continue;
      drawing.push(reply);
      draws.push({
        row,
        uniform: reply.random(),
        temperature: reply.request.temperature,
      });
    }
    const drawn = cache.advance(this.#policy, [...rows.keys()], draws);
    for (const node of rows.keys()) node.cached = true;

    const ended = new Set<Running>();
    drawing.forEach((reply, i) => {
      const { id, logprob } = at(drawn, i);
      const { request, sample } = reply;
      sample.ids.push(id);
      sample.logprobs.push(logprob);
      sample.finished = request.stopIds.includes(id);
      if (sample.finished || sample.ids.length === request.maxTokens) {
        ended.add(reply);
        this.#trie.release(reply.tip);
        reply.done();
      } else {
        reply.tip = this.#trie.extend(reply.tip, id);
      }
    });
    this.#running = this.#running.filter((reply) => !ended.has(reply));
  }

  dispose(): void {
    this.#cache?.dispose();
    this.#cache = undefined;
  }

  #check({ promptIds, maxTokens }: SampleRequest): void {
    const { architecture, plan } = this.#model.options;
    assertTokens(promptIds, architecture.vocab);
    if (promptIds.length === 0 || maxTokens < 1) {
      throw new InputError(
        "A prompt and its reply need at least one token each.",
      );
    }
    const tokens = promptIds.length + maxTokens - 1;
    if (tokens > plan.cacheTokens) {
      throw new InputError(
        `A prompt and its reply need ${tokens} tokens of cache, but engine.cacheTokens is ${plan.cacheTokens}. Raise it, or lower sampling.maxTokens.`,
      );
    }
  }

  #admit(): KvCache {
    const { cacheTokens } = this.#model.options.plan;
    let promised = this.#trie.size + sum(this.#running.map(remaining));
    while (this.#waiting.length > 0 && this.#running.length < MAX_ROWS) {
      const reply = at(this.#waiting, 0);
      const { promptIds } = reply.request;
      const needed = this.#trie.missing(promptIds) + remaining(reply);
      if (promised + needed > cacheTokens) break;
      promised += needed;
      let tip = this.#trie.extend(null, at(promptIds, 0));
      for (const id of promptIds.slice(1)) tip = this.#trie.extend(tip, id);
      this.#running.push({ ...reply, tip });
      this.#waiting.shift();
    }
    if (!this.#cache || this.#cache.tokens < promised) {
      // Growing is rare, so what was cached is simply computed again.
      const wanted =
        this.#cache || this.#waiting.length > 0 ? 2 * promised : promised;
      this.dispose();
      this.#cache = new KvCache(
        this.#model,
        Math.min(cacheTokens, fineBucket(wanted, 2048)),
      );
      this.#trie.forget();
    }
    return this.#cache;
  }

  /** Each reply's tip and its uncached ancestors, by row, while there is room. */
  #chooseRows(): Map<TokenNode, number> {
    const rows = new Map<TokenNode, number>();
    for (const { tip } of this.#running) {
      // A tip that another reply has cached is run again, for its logits.
      const needed = [tip];
      for (
        let node = tip.parent;
        node && !node.cached && !rows.has(node);
        node = node.parent
      ) {
        needed.push(node);
      }
      for (const node of needed.reverse()) {
        if (!rows.has(node) && rows.size < MAX_ROWS) rows.set(node, rows.size);
      }
    }
    return rows;
  }
}
