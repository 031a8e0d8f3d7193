/** Samples as an engine does, from a llama-server that it runs itself. */

import { rm } from "node:fs/promises";
import { range } from "../../arrays.ts";
import type { Quantize } from "../../engine/options.ts";
import type { Sample, SampleRequest } from "../../engine/requests.ts";
import { CrashError } from "../../errors.ts";
import type { Adapter } from "../../model/adapter.ts";
import type { Architecture } from "../../model/architecture.ts";
import { readArchitecture } from "../../model/config.ts";
import { lazySpeller } from "../../model/tokenizer.ts";
import { ServerError } from "../connection.ts";
import type { Sampler } from "../pool.ts";
import type { Spell } from "../reply.ts";
import { LlamaFiles } from "./files.ts";
import type { Launch } from "./process.ts";
import { sampleTogether } from "./replies.ts";
import { affordableTokens, type Room, roomFor } from "./room.ts";
import type { LlamaSettings } from "./settings.ts";
import { Supervisor } from "./supervisor.ts";

export interface LlamaOptions {
  label: string;
  settings: LlamaSettings;
  /** The base model's. */
  folder: string;
  quantize?: Quantize;
  /** The worker's, for a pool that sets none. */
  threads?: number | null;
}

const TRIES = 3;

export class LlamaSampler implements Sampler {
  readonly #options: LlamaOptions;
  readonly #architecture: Architecture;
  readonly #spell: Spell;
  readonly #cacheTokens: number;
  readonly #files: LlamaFiles;
  readonly #supervisor = new Supervisor();
  readonly #loaded = new Map<string, { file: string; whole: boolean }>();
  /** The calls to `sample` that are under way, and the weights of each. */
  readonly #calls = new Map<Promise<unknown>, string | null>();
  /** Written on first use, since a job that trains all weights may never need it. */
  #base: Promise<string> | undefined;
  /** It grows with the requests: the server clears its whole cache at each start. */
  #room: Room | null = null;

  constructor(options: LlamaOptions) {
    this.#options = options;
    this.#architecture = readArchitecture(options.folder);
    this.#spell = lazySpeller(options.folder);
    this.#cacheTokens =
      options.settings.cacheTokens ?? affordableTokens(this.#architecture);
    this.#files = new LlamaFiles(this.#architecture, options.settings.dtype);
  }

  async context(): Promise<number> {
    return this.#architecture.context;
  }

  async loadAdapter(name: string, adapter: Adapter): Promise<void> {
    const file = await this.#files.writeAdapter(adapter);
    this.#loaded.set(name, { file, whole: false });
  }

  async loadWeights(
    name: string,
    from: { folder: string } | { held: string },
  ): Promise<void> {
    if ("held" in from) throw new TypeError("Only an engine holds weights.");
    const file = await this.#files.writeModel(from.folder);
    this.#loaded.set(name, { file, whole: true });
  }

  async unloadAdapter(name: string | null): Promise<void> {
    const loaded = name !== null && this.#loaded.get(name);
    if (!loaded) return;
    this.#loaded.delete(name);
    const calls = [...this.#calls].filter(([, used]) => used === name);
    await Promise.allSettled(calls.map(([call]) => call));
    await this.#supervisor.retire(loaded.file);
    await rm(loaded.file, { force: true });
  }

  /** The server keeps no sessions: each slot reuses what it can of its last prompt. */
  async release(): Promise<void> {}

  sample(name: string | null, requests: SampleRequest[]): Promise<Sample[][]> {
    const call = this.#sample(name, requests);
    this.#calls.set(call, name);
    return call.finally(() => this.#calls.delete(call));
  }

  /** What a failed try left whole is kept, and the rest is sampled again. */
  async #sample(
    name: string | null,
    requests: SampleRequest[],
  ): Promise<Sample[][]> {
    const launch = await this.#launch(name, requests);
    const parts = requests.map((request) => split(request, launch.slots));
    const sampled = new Map<SampleRequest, Sample[]>();
    for (let tries = 1; ; tries++) {
      const left = parts.flat().filter((part) => !sampled.has(part));
      const fault = await this.#try(launch, left, sampled);
      if (fault === null) break;
      this.#supervisor.checkOpen();
      if (tries === TRIES) throw new CrashError(fault);
    }
    return parts.map((own) => own.flatMap((part) => sampled.get(part) ?? []));
  }

  async close(): Promise<void> {
    await this.#supervisor.close();
    await this.#files.removeAll();
  }

  /** Says what went wrong, if another try might do. */
  #try(
    launch: Launch,
    parts: SampleRequest[],
    sampled: Map<SampleRequest, Sample[]>,
  ): Promise<string | null> {
    return this.#supervisor.use(launch, async (server) => {
      const results = await Promise.allSettled(
        parts.map((part) =>
          server.slots.use(async () => {
            sampled.set(part, await sampleTogether(server, part, this.#spell));
          }, part.seeds.length),
        ),
      );
      const failed = results.find((result) => result.status === "rejected");
      if (!failed) return null;
      const error: unknown = failed.reason;
      if (!(error instanceof ServerError)) throw error;
      const about = `Sampling on ${launch.label}`;
      if (error.trouble === "refusal") {
        throw new ServerError("refusal", `${about}: ${error.message}`);
      }
      if (await server.connection.healthy())
        return `${about}: ${error.message}.`;
      await server.stop();
      return `${about}: its server ${server.end}.`;
    });
  }

  async #launch(
    name: string | null,
    requests: SampleRequest[],
  ): Promise<Launch> {
    const { label, settings, threads } = this.#options;
    const loaded = name === null ? undefined : this.#loaded.get(name);
    if (name !== null && !loaded)
      throw new RangeError(`${name} is not loaded.`);
    const lengths = requests.map((one) => one.promptIds.length + one.maxTokens);
    this.#room = roomFor(Math.max(1, ...lengths), this.#room, {
      concurrency: settings.concurrency,
      cacheTokens: this.#cacheTokens,
      context: this.#architecture.context,
    });
    return {
      ...this.#room,
      label,
      settings: { threads: threads ?? undefined, ...settings },
      socket: this.#files.socket,
      model: loaded?.whole ? loaded.file : await this.#baseFile(),
      adapter: loaded && !loaded.whole ? loaded.file : null,
    };
  }

  #baseFile(): Promise<string> {
    const { folder, quantize } = this.#options;
    this.#base ??= this.#files.writeModel(folder, quantize).catch((error) => {
      this.#base = undefined;
      throw error;
    });
    return this.#base;
  }
}

/** A request may not ask for more replies than the server has slots. */
function split(request: SampleRequest, slots: number): SampleRequest[] {
  return range(Math.ceil(request.seeds.length / slots)).map((part) => ({
    ...request,
    seeds: request.seeds.slice(part * slots, (part + 1) * slots),
  }));
}
