/** A worker's source of weights, from whichever learner the roster names. */

import { LRUCache } from "lru-cache";
import { abortable } from "../abortable.ts";
import { messageOf, OutageError } from "../errors.ts";
import {
  type Line,
  lineName,
  type Policy,
  policyName,
} from "../transport/messages.ts";
import type { WeightSource, Weights } from "../transport/transport.ts";
import { type Download, downloadAdapter } from "./download.ts";
import { ModelCache } from "./model-cache.ts";
import {
  type ClientOptions,
  type ClientSettings,
  clientSettings,
} from "./peer.ts";
import { EndedError, RemoteLine, replaced } from "./remote-line.ts";

/** A few rollouts may outlive their line, and are then refused without a search. */
const MAX_ENDED = 64;

interface RemoteWeightsOptions extends ClientOptions {
  /** Whole models are kept under it. Workers on one machine may share it. */
  cacheFolder: string;
}

export class RemoteWeights implements WeightSource {
  readonly #settings: ClientSettings;
  readonly #cache: ModelCache;
  readonly #byJob = new Map<string, RemoteLine>();
  readonly #bases = new WeakMap<RemoteLine, Promise<string>>();
  readonly #tokenizers = new WeakMap<RemoteLine, Promise<string>>();
  readonly #ended = new LRUCache<string, EndedError>({ max: MAX_ENDED });
  #closed = false;

  constructor(options: RemoteWeightsOptions) {
    this.#settings = clientSettings(options);
    this.#cache = new ModelCache(options.cacheFolder);
  }

  base(line: Line, { weights } = { weights: true }): Promise<string> {
    const known = weights ? this.#bases : this.#tokenizers;
    return this.#using(line, (remote) => {
      const folder = known.get(remote) ?? this.#fetchBase(remote, weights);
      known.set(remote, folder);
      folder.catch(() => known.delete(remote));
      return folder;
    });
  }

  newest(policy: Policy): Promise<Policy> {
    return this.#using(policy, (remote) => remote.newest(policy));
  }

  /** A folder of all weights lasts until the line's next fetch, or its end. */
  fetch(policy: Policy): Promise<Weights> {
    return this.#using(policy, async (remote) => {
      const { files, weights } = await remote.manifest(policy.version);
      const download: Download = {
        name: policyName(policy),
        files,
        read: (name, offset) => remote.read(policy.version, name, offset),
      };
      if (weights?.$case === "adapter") {
        return downloadAdapter(download, weights.value);
      }
      if (weights?.$case === "model") {
        return { folder: await this.#cache.version(policy, download) };
      }
      if (files.length === 0) return null;
      throw new Error("they are of a kind that this worker does not know.");
    });
  }

  /** Calls that are still running reject. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const remote of this.#byJob.values()) remote.end(stopping());
    await this.#cache.close();
  }

  async #fetchBase(remote: RemoteLine, whole: boolean): Promise<string> {
    const { files, weights } = await remote.manifest(undefined);
    if (weights?.$case !== "model") throw new Error("its base is not a model.");
    const download: Download = {
      name: `the base model of ${lineName(remote.line)}`,
      files,
      read: (name, offset) => remote.read(undefined, name, offset),
    };
    return whole
      ? this.#cache.base(download, weights.value, remote.signal)
      : this.#cache.tokenizer(download, remote.signal);
  }

  async #using<T>(
    line: Line,
    work: (remote: RemoteLine) => Promise<T>,
  ): Promise<T> {
    try {
      const remote = this.#remote(line);
      return await abortable(work(remote), remote.signal);
    } catch (error) {
      if (error instanceof OutageError) throw error;
      throw new OutageError(
        `Cannot get the weights of ${lineName(line)}: ${messageOf(error)}`,
      );
    }
  }

  #remote(line: Line): RemoteLine {
    const refusal = this.#closed ? stopping() : this.#ended.get(lineName(line));
    if (refusal) throw refusal;
    const known = this.#byJob.get(line.job);
    if (known?.line.epoch === line.epoch) return known;
    if (known && known.line.epoch > line.epoch)
      throw replaced(line, known.line);
    known?.end(new OutageError(replaced(known.line, line).message));

    const remote = new RemoteLine(line, this.#settings);
    this.#byJob.set(line.job, remote);
    remote.signal.addEventListener("abort", () => this.#free(remote));
    return remote;
  }

  #free({ line, signal }: RemoteLine): void {
    this.#byJob.delete(line.job);
    // What cannot be deleted now goes when the cache is closed or next opened.
    this.#cache.forget(line).catch(() => {});
    if (!(signal.reason instanceof EndedError)) return;
    this.#ended.set(lineName(line), signal.reason);
  }
}

function stopping(): OutageError {
  return new OutageError("The worker is stopping.");
}
