/** One policy's sampling: calls that overlap share a batch, stepped between calls. */

import { setImmediate } from "node:timers/promises";
import type { Model, Policy } from "./model.ts";
import type { Sample, SampleRequest } from "./requests.ts";
import { Sampler } from "./sampler.ts";

export class Batcher {
  readonly #model: Model;
  readonly #policy: Policy;
  /** The batch in progress, and its end. */
  #batch: { sampler: Sampler; ended: Promise<void> } | undefined;

  constructor(model: Model, policy: Policy) {
    this.#model = model;
    this.#policy = policy;
  }

  async sample(requests: SampleRequest[]): Promise<Sample[][]> {
    const sampler =
      this.#batch?.sampler ?? new Sampler(this.#model, this.#policy);
    const samples = sampler.add(requests);
    this.#batch ??= { sampler, ended: this.#drain(sampler) };
    // The batch ends first only if it fails.
    await Promise.race([samples, this.#batch.ended]);
    return samples;
  }

  /** Frees what the sessions hold in the cache. Unknown names are ignored. */
  release(_sessions: string[]): void {}

  /** Once no call is running. */
  dispose(): void {
    this.#batch?.sampler.dispose();
  }

  /** The cache lives only as long as its batch, so learning can use the memory. */
  async #drain(sampler: Sampler): Promise<void> {
    try {
      do {
        await setImmediate();
        if (!sampler.idle) sampler.step();
      } while (!sampler.idle);
    } finally {
      this.#batch = undefined;
      sampler.dispose();
    }
  }
}
