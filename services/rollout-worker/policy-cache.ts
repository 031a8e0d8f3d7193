/** Keeps one version of each busy line loaded, and nothing of the quiet ones. */

import { randomUUID } from "node:crypto";
import { abortable } from "../../lib/abortable.ts";
import type { Precision, Quantize } from "../../lib/engine/engine.ts";
import { messageOf } from "../../lib/errors.ts";
import { type Policy, policyName } from "../../lib/transport/messages.ts";
import type { WeightSource } from "../../lib/transport/transport.ts";
import { WithdrawnError } from "../../lib/transport/weights.ts";
import { type OnWorkerEvent, stepOf } from "./events.ts";
import type { Model, Models } from "./models.ts";

/** The most jobs that have a version loaded at once. */
const MAX_JOBS = 16;

export interface CacheParts {
  weights: WeightSource;
  models: Models;
  onEvent?: OnWorkerEvent;
  /** A line's weights are unloaded after this long unused. The default is 60 s. */
  quietMs?: number;
}

export interface LoadedPolicy {
  policy: Policy;
  model: Model;
  /** Its name in the engine. Null samples from the model as it is. */
  adapter: string | null;
}

interface Entry extends LoadedPolicy {
  folder: string;
  quiet?: NodeJS.Timeout;
}

type Open = (folder: string) => Promise<Model>;

export class PolicyCache {
  readonly #parts: CacheParts;
  /** The most recently used comes last. */
  readonly #byJob = new Map<string, Entry>();

  constructor(parts: CacheParts) {
    this.#parts = parts;
  }

  /** The line's newest version, which stays until `rest`. One call at a time. */
  async load(
    oldest: Policy,
    precision: Precision,
    signal: AbortSignal,
    quantize?: Quantize,
    models = this.#parts.models,
  ): Promise<LoadedPolicy> {
    const open: Open = (folder) =>
      abortable(models.open(folder, precision, quantize), signal);
    clearTimeout(this.#byJob.get(oldest.job)?.quiet);
    const policy = await abortable(this.#parts.weights.newest(oldest), signal);
    try {
      const entry =
        (await this.#kept(policy, open)) ??
        (await this.#fetch(policy, open, signal));
      this.#byJob.delete(policy.job);
      this.#byJob.set(policy.job, entry);
      for (const job of this.#byJob.keys()) {
        if (this.#byJob.size > MAX_JOBS) void this.#unload(job);
      }
      return entry;
    } catch (error) {
      if (!(error instanceof WithdrawnError)) throw error;
      const later = { ...policy, version: policy.version + 1 };
      return this.load(later, precision, signal, quantize, models);
    }
  }

  /** The job's batch is over. */
  rest(job: string): void {
    const entry = this.#byJob.get(job);
    if (!entry) return;
    const { quietMs = 60_000 } = this.#parts;
    clearTimeout(entry.quiet);
    entry.quiet = setTimeout(() => this.#unload(job), quietMs).unref();
  }

  /** It does not wait: an engine frees an adapter only once it has stopped sampling. */
  clear(): void {
    for (const job of this.#byJob.keys()) void this.#unload(job);
  }

  async #kept(policy: Policy, open: Open): Promise<Entry | undefined> {
    const entry = this.#byJob.get(policy.job);
    if (!entry || policyName(entry.policy) !== policyName(policy)) {
      return undefined;
    }
    const { engine } = await open(entry.folder).catch(() => ({ engine: null }));
    // An engine that was replaced has taken its adapters with it.
    return engine === entry.model.engine ? entry : undefined;
  }

  async #fetch(
    policy: Policy,
    open: Open,
    signal: AbortSignal,
  ): Promise<Entry> {
    const { weights, onEvent } = this.#parts;
    const start = performance.now();
    const fetched = await abortable(weights.fetch(policy), signal);
    const folder = await abortable(weights.base(policy), signal);
    await abortable(this.#unload(policy.job), signal);
    const model = await open(folder);

    let adapter: string | null = null;
    if (fetched) {
      const { engine } = model;
      // Never the same name twice, so nothing cached under one can be stale.
      const name = `${policyName(policy)}/${randomUUID()}`;
      const loading =
        "layers" in fetched
          ? engine.loadAdapter(name, fetched)
          : engine.loadWeights(name, fetched);
      await abortable(loading, signal).catch(async (error) => {
        loading.then(() => engine.unloadAdapter(name)).catch(() => {});
        // A learner in this process frees what it holds as it withdraws it.
        if (!signal.aborted && !("layers" in fetched)) {
          const newest = await abortable(weights.newest(policy), signal);
          if (newest.version > policy.version)
            throw new WithdrawnError(messageOf(error));
        }
        throw error;
      });
      adapter = name;
    }
    const seconds = (performance.now() - start) / 1000;
    const { version } = policy;
    onEvent?.({ type: "version", ...stepOf(policy), version, seconds });
    return { policy, model, adapter, folder };
  }

  async #unload(job: string): Promise<void> {
    const entry = this.#byJob.get(job);
    if (!entry) return;
    this.#byJob.delete(job);
    clearTimeout(entry.quiet);
    if (entry.adapter === null) return;
    // It fails only if the engine has gone, and the adapter with it.
    await entry.model.engine.unloadAdapter(entry.adapter).catch(() => {});
  }
}
