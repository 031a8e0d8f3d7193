/** One policy's sampling: calls that overlap share a batch, stepped between calls. */

import { setImmediate } from "node:timers/promises";
import type { Model, Policy } from "./model.ts";
import type { Sample, SampleRequest } from "./requests.ts";
import { Sampler } from "./sampler.ts";

export class Batcher {
  readonly #model: Model;
  readonly #policy: Policy;
  /** It lasts only while a reply or a session needs it, so learning has the memory. */
  #sampler: Sampler | undefined;
  /** The end of the batch in progress. */
  #ended: Promise<void> | undefined;

  constructor(model: Model, policy: Policy) {
    this.#model = model;
    this.#policy = policy;
  }

  async sample(requests: SampleRequest[]): Promise<Sample[][]> {
    this.#sampler ??= new Sampler(this.#model, this.#policy);
    const samples = this.#sampler.add(requests);
    this.#ended ??= this.#drain(this.#sampler);
    // The batch ends first only if it fails.
    await Promise.race([samples, this.#ended]);
    return samples;
  }

  /** Frees what the sessions hold in the cache. Unknown names are ignored. */
  release(sessions: string[]): void {
    for (const session of sessions) this.#sampler?.release(session);
    if (this.#sampler?.empty && !this.#ended) this.dispose();
  }

  /** Once no call is running. It forgets every session, and can sample again. */
  dispose(): void {
    this.#sampler?.dispose();
    this.#sampler = undefined;
  }

  async #drain(sampler: Sampler): Promise<void> {
    try {
      do {
        await setImmediate();
        if (!sampler.idle) sampler.step();
      } while (!sampler.idle);
      if (sampler.empty) this.dispose();
    } catch (error) {
      this.dispose();
      throw error;
    } finally {
      this.#ended = undefined;
    }
  }
}
