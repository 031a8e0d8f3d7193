/**
 * Streams the run's points to one W&B run, over all its sittings. A history can only
 * grow, so the server is asked how far it has come, and only later points are sent.
 */

import type { WandbOptions } from "../../job/sections/loggers.ts";
import type { Server } from "../../servers/registry.ts";
import { identityOf } from "../identity.ts";
import type { Ending, LoggedRun, Logger } from "../logger.ts";
import { type Point, Points, SECTIONS } from "../points.ts";
import { WandbApi } from "./api.ts";
import { History, runConfig } from "./history.ts";

const BATCH = 200;
/** The server takes a run that is silent for some minutes to have crashed. */
const HEARTBEAT_MS = 30_000;
const EXIT_CODES = { finished: 0, stopped: 255, failed: 1 };

export class WandbLogger implements Logger {
  readonly name = "Weights & Biases";
  readonly everyMs = 2000;
  readonly #run: LoggedRun;
  readonly #options: WandbOptions;
  readonly #api: WandbApi;
  readonly #points: Points;
  #stream: { path: string; history: History } | null = null;
  #unsent: Point[] = [];
  #sentAt = 0;

  constructor(run: LoggedRun, options: WandbOptions, server: Server) {
    this.#run = run;
    this.#options = options;
    this.#api = new WandbApi(server);
    this.#points = new Points(run.fence.folder, run.job);
  }

  async send(signal: AbortSignal): Promise<boolean> {
    if (this.#unsent.length === 0) {
      this.#unsent = this.#run.fence.guard(() => this.#points.take(BATCH));
    }
    if (this.#unsent.length === 0) {
      const isDue = performance.now() - this.#sentAt > HEARTBEAT_MS;
      if (isDue) await this.#post({}, signal);
      return false;
    }
    this.#stream ??= await this.#open(signal);
    // A second try has the same offset, so the server keeps one copy.
    await this.#stream.history.add(this.#unsent, (files) =>
      this.#post({ files }, signal),
    );
    this.#unsent = [];
    return true;
  }

  end(ending: Ending, signal: AbortSignal): Promise<void> {
    return this.#post({ complete: true, exitcode: EXIT_CODES[ending] }, signal);
  }

  async #open(
    signal: AbortSignal,
  ): Promise<{ path: string; history: History }> {
    const { job, fence } = this.#run;
    const { entity, project, name, group, tags } = this.#options;
    const { id, started } = identityOf(fence);
    const run = { entity, project, name: id };
    const status = await this.#api.status(run, signal);
    const settings = {
      ...run,
      id: status?.id ?? null,
      displayName: name ?? job.name ?? this.#run.name,
      groupName: group,
      tags,
      config: runConfig(job, SECTIONS),
    };
    const path = await this.#ifWriter(() => this.#api.upsert(settings, signal));
    return { path, history: new History(status, started) };
  }

  async #post(body: object, signal: AbortSignal): Promise<void> {
    const stream = this.#stream;
    if (!stream) return;
    await this.#ifWriter(() => this.#api.post(stream.path, body, signal));
    this.#sentAt = performance.now();
  }

  /** A server cannot be fenced, so this looks before each request. */
  #ifWriter<T>(request: () => Promise<T>): Promise<T> {
    this.#run.fence.guard(() => {});
    return request();
  }
}
