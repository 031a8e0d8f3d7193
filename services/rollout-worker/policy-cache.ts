/** Keeps the engine loaded with the policy that each job last asked for. */

import { randomUUID } from "node:crypto";
import type { Engine } from "../../lib/engine/engine.ts";
import { type Policy, policyName } from "../../lib/transport/messages.ts";
import type { WeightStore } from "../../lib/transport/transport.ts";

export class PolicyCache {
  readonly #engine: Engine;
  readonly #store: WeightStore;
  readonly #byJob = new Map<string, { name: string; adapter: string | null }>();

  constructor(engine: Engine, store: WeightStore) {
    this.#engine = engine;
    this.#store = store;
  }

  /** The policy's adapter in the engine. One call at a time. */
  async load(policy: Policy): Promise<string | null> {
    const name = policyName(policy);
    const loaded = this.#byJob.get(policy.job);
    if (loaded?.name === name) return loaded.adapter;

    const weights = await this.#store.fetch(policy);
    this.#byJob.delete(policy.job);
    if (loaded?.adapter) await this.#engine.unloadAdapter(loaded.adapter);
    let adapter: string | null = null;
    if (weights) {
      // Never the same name twice, so nothing cached under one can be stale.
      adapter = `${name}/${randomUUID()}`;
      await this.#engine.loadAdapter(adapter, weights);
    }
    this.#byJob.set(policy.job, { name, adapter });
    return adapter;
  }
}
