/**
 * Takes a worker's next batch, and fetches that batch's adapter, while the one in
 * hand is sampled. With short batches, those round trips are much of its time.
 *
 * It takes only what no other worker needs, and soon gives back what it has not
 * started, so a rollout is never kept from a worker that could sample it.
 */

import {
  lineName,
  type Policy,
  policyName,
} from "../../lib/transport/messages.ts";
import type {
  Batch,
  Queues,
  WeightSource,
  Weights,
} from "../../lib/transport/transport.ts";

/** Beside a batch that takes longer, the round trips are nothing. */
const SHORT_MS = 2000;

interface Source {
  queues: Pick<Queues, "take" | "takeSpare">;
  weights: WeightSource;
}

interface Taken {
  batch: Batch;
  /** The newest version when it was taken, with its adapter if that is new here. */
  early?: { policy: Policy; weights?: Weights };
}

/** Stands between a worker and both of its sources. One call at a time. */
export class Lookahead implements WeightSource {
  readonly #source: Source;
  readonly #shortMs: number;
  #claimNext: (() => Promise<Taken | null>) | undefined;
  #current: Taken | undefined;
  #takenAt = -Infinity;
  /** The last version that was fetched, if it was an adapter. */
  #adapter: Policy | undefined;

  constructor(source: Source, shortMs = SHORT_MS) {
    this.#source = source;
    this.#shortMs = shortMs;
  }

  async take(limit: number, signal: AbortSignal): Promise<Batch> {
    const short = performance.now() - this.#takenAt < this.#shortMs;
    const spare = await this.#claimNext?.();
    this.#claimNext = undefined;
    if (signal.aborted) await spare?.batch.release();
    signal.throwIfAborted();

    const { queues } = this.#source;
    this.#current = spare ?? { batch: await queues.take(limit, signal) };
    this.#takenAt = performance.now();
    const { batch } = this.#current;
    // A suspect may crash this worker, and must not cost another prompt a try.
    if (short && batch.rollouts.length === limit && !isSuspect(batch)) {
      this.#claimNext = this.#takeAhead(limit);
    }
    return batch;
  }

  base: WeightSource["base"] = (...asked) =>
    this.#source.weights.base(...asked);

  async newest(oldest: Policy): Promise<Policy> {
    const policy = this.#current?.early?.policy;
    return policy &&
      sameLine(policy, oldest) &&
      policy.version >= oldest.version
      ? policy
      : this.#source.weights.newest(oldest);
  }

  async fetch(policy: Policy): Promise<Weights> {
    const early = this.#current?.early;
    return early?.weights && policyName(early.policy) === policyName(policy)
      ? early.weights
      : this.#fetch(policy);
  }

  /** Gives back the batch that was taken ahead, if there is one. */
  async close(): Promise<void> {
    await (await this.#claimNext?.())?.batch.release();
  }

  /** Gives a function that claims the batch, once, if it is still here. */
  #takeAhead(limit: number): () => Promise<Taken | null> {
    let taking = this.#takeSpare(limit);
    const claim = (): Promise<Taken | null> => {
      clearTimeout(timer);
      const taken = taking;
      taking = Promise.resolve(null);
      return taken;
    };
    const giveBack = async (): Promise<void> =>
      (await claim())?.batch.release();
    const timer = setTimeout(giveBack, this.#shortMs);
    return claim;
  }

  /** Never rejects. The worker meets any fault again, in its own time. */
  async #takeSpare(limit: number): Promise<Taken | null> {
    const batch = await this.#source.queues.takeSpare(limit).catch(() => null);
    if (!batch) return null;
    if (isSuspect(batch)) return batch.release().then(() => null);
    const taken: Taken = { batch };
    this.#fetchEarly(taken).catch(() => {});
    return taken;
  }

  /** Only of adapters: all weights come as a folder, which the next fetch replaces. */
  async #fetchEarly(taken: Taken): Promise<void> {
    const known = this.#adapter;
    const oldest = taken.batch.rollouts.at(-1)?.policy;
    if (!known || !oldest || !sameLine(known, oldest)) return;
    const policy = await this.#source.weights.newest(oldest);
    taken.early =
      policy.version === known.version
        ? { policy }
        : { policy, weights: await this.#fetch(policy) };
  }

  async #fetch(policy: Policy): Promise<Weights> {
    const weights = await this.#source.weights.fetch(policy);
    this.#adapter = weights && !("folder" in weights) ? policy : undefined;
    return weights;
  }
}

function isSuspect({ rollouts }: Batch): boolean {
  return rollouts.some(({ alone }) => alone);
}

function sameLine(a: Policy, b: Policy): boolean {
  return lineName(a) === lineName(b);
}
