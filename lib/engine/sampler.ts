/**
 * Continuous batching for one policy. Each `step` admits the replies that the
 * cache has room for, runs their next tokens and any new prompts together, and
 * retires those that end. Replies that are still alike share one row.
 *
 * A reply is admitted with room for its longest outcome, so none is ever evicted.
 * Sessions hold only the room that no reply needs.
 */

import { at, sum } from "../arrays.ts";
import { InputError } from "../errors.ts";
import { KvCache } from "./kv-cache.ts";
import { assertTokens, type Model, type Policy } from "./model.ts";
import { Reply } from "./reply.ts";
import type { Sample, SampleRequest } from "./requests.ts";
import { Sessions } from "./sessions.ts";
import { type TokenNode, TokenTrie } from "./token-trie.ts";

/** The most tokens in one step, and so the most replies in progress. */
const MAX_ROWS = 256;

interface Running {
  reply: Reply;
  /** The last token, whose row gives the next. */
  tip: TokenNode;
}

export class Sampler {
  readonly #model: Model;
  readonly #policy: Policy;
  readonly #trie = new TokenTrie();
  readonly #sessions = new Sessions(this.#trie);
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

  /** Nothing in the cache is of any more use. */
  get empty(): boolean {
    return this.idle && this.#sessions.size === 0;
  }

  /** Resolves within the `step` that ends the last of the replies. */
  add(requests: SampleRequest[]): Promise<Sample[][]> {
    for (const request of requests) this.#check(request);
    const { spell } = this.#model.options;
    const start = (request: SampleRequest, seed: number): Promise<Sample> =>
      new Promise((done) => {
        this.#waiting.push(new Reply(request, seed, spell, done));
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
    const drawing = this.#running.filter(({ tip }) => rows.has(tip));
    const drawn = cache.advance(
      this.#policy,
      [...rows.keys()],
      drawing.map(({ reply, tip }) => reply.nextDraw(rows.get(tip) ?? 0)),
    );
    for (const node of rows.keys()) node.cached = true;

    drawing.forEach((running, i) => {
      const { reply, tip } = running;
      const { session } = reply.request;
      const token = at(drawn, i);
      reply.take(token);
      if (!reply.ended) running.tip = this.#trie.extend(tip, token.id);
      else if (session === undefined) this.#trie.release(tip);
      else this.#sessions.keep(session, tip);
    });
    this.#running = this.#running.filter(({ reply }) => !reply.ended);
  }

  release(session: string): void {
    this.#sessions.release(session);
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
    let owed = sum(this.#running.map(({ reply }) => reply.remaining));
    let promised = this.#trie.size + owed;
    while (this.#waiting.length > 0 && this.#running.length < MAX_ROWS) {
      const reply = at(this.#waiting, 0);
      const { promptIds, session } = reply.request;
      const added = this.#trie.missing(promptIds) + reply.remaining;
      const needed = this.#trie.size + owed + added;
      if (needed > cacheTokens) {
        if (this.#sessions.size === 0) break;
        this.#sessions.evict(session);
        continue;
      }
      promised = Math.max(promised, needed);
      owed += reply.remaining;
      let tip = this.#trie.extend(null, at(promptIds, 0));
      for (const id of promptIds.slice(1)) tip = this.#trie.extend(tip, id);
      if (session !== undefined) this.#sessions.release(session);
      this.#running.push({ reply, tip });
      this.#waiting.shift();
    }
    return this.#cacheFor(promised);
  }

  /** Growing is rare, so what was cached is simply computed again. */
  #cacheFor(tokens: number): KvCache {
    if (this.#cache && this.#cache.tokens >= tokens) return this.#cache;
    const crowded = this.#cache || this.#waiting.length > 0;
    const conversing = this.#running.some(({ reply }) => reply.request.session);
    const wanted = tokens * (conversing ? 4 : crowded ? 2 : 1);
    const { cacheTokens } = this.#model.options.plan;
    this.dispose();
    this.#cache = new KvCache(
      this.#model,
      Math.min(cacheTokens, this.#model.options.ops.buckets.cache(wanted)),
    );
    this.#trie.forget();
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
