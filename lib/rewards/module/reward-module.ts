/**
 * A user's reward module, as the grader sees it. Calls run one at a time, in the
 * order they were asked for, and each deadline starts with its own call. So one
 * that hangs or crashes cannot spoil another, which gets a new process.
 */

import { existsSync } from "node:fs";
import { extname } from "node:path";
import { CohortError, InputError } from "../../errors.ts";
import { HostProcess, nodeHost } from "../../plugins/host-process.ts";
import type { RewardInput } from "../define.ts";
import type { Outcome } from "../grading.ts";

/** Loading also starts Node and compiles, so it gets at least this long. */
const LOAD_SECONDS = 30;

export class RewardModule {
  readonly #path: string;
  readonly #environment: NodeJS.ProcessEnv | undefined;
  #host: HostProcess | undefined;
  #scope: "reply" | "group" = "reply";
  #queue: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(path: string, environment?: NodeJS.ProcessEnv) {
    this.#path = path;
    this.#environment = environment;
  }

  /** Rejects with an `InputError` if the module cannot be loaded. */
  async check(seconds: number): Promise<void> {
    const host = await this.#inTurn(() => this.#loaded(seconds));
    if (typeof host === "string") throw new InputError(host);
  }

  /** An outcome for each input of one group. The signal stops it between calls. */
  score(
    inputs: RewardInput[],
    seconds: number,
    signal?: AbortSignal,
  ): Promise<Outcome[]> {
    return this.#inTurn(async () => {
      const outcomes: Outcome[] = [];
      while (outcomes.length < inputs.length) {
        signal?.throwIfAborted();
        const rest = inputs.slice(outcomes.length);
        outcomes.push(...(await this.#call(rest, seconds)));
      }
      return outcomes;
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#host?.stop();
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work).finally(() => this.#checkOpen());
    this.#queue = result.catch(() => {});
    return result;
  }

  #checkOpen(): void {
    if (this.#closed) throw new CohortError("The grader was closed.");
  }

  /** Scores the first input, or all of them if the reward is for groups. */
  async #call(waiting: RewardInput[], seconds: number): Promise<Outcome[]> {
    const host = await this.#loaded(seconds);
    if (typeof host === "string") {
      return waiting.map(() => ({ score: null, error: host }));
    }
    const inputs = this.#scope === "group" ? waiting : waiting.slice(0, 1);
    const answer = await host.ask<Outcome[]>(
      { type: "score", inputs },
      seconds,
    );
    return "error" in answer
      ? inputs.map(() => ({ score: null, error: answer.error }))
      : answer.result;
  }

  /** A live process with the module in it, or why there cannot be one. */
  async #loaded(seconds: number): Promise<HostProcess | string> {
    this.#checkOpen();
    if (this.#host?.alive) return this.#host;
    const path = this.#path;
    const failure = `Cannot load the reward ${path}`;
    if (!existsSync(path)) return `${failure}: there is no such file.`;
    if (!/^\.[cm]?[jt]s$/.test(extname(path))) {
      return `${failure}: it must be a TypeScript or JavaScript file (.ts, .js, .mts, .mjs, .cts or .cjs).`;
    }
    const host = new HostProcess(nodeHost("lib/rewards/module/host"), {
      env: this.#environment,
    });
    this.#host = host;
    const deadline = Math.max(seconds, LOAD_SECONDS);
    const answer = await host.ask<"reply" | "group">(
      { type: "load", path },
      deadline,
    );
    if ("error" in answer) {
      await host.stop();
      return `${failure}: ${answer.error}`;
    }
    this.#scope = answer.result;
    return host;
  }
}
