/**
 * The process of one file of rewards, as the grader sees it. Calls run one at a
 * time, in the order they were asked for, and each deadline starts with its own
 * call. So one that hangs or crashes cannot spoil another, which gets a new process.
 */

import { CohortError, InputError, messageOf } from "../../errors.ts";
import type { RewardSettings } from "../../job/schema.ts";
import { HostProcess } from "../../plugins/host-process.ts";
import { Slots } from "../../slots.ts";
import type { RewardInput } from "../define.ts";
import type { GradeRequest, Outcome } from "../grading.ts";
import { failed, outcomeOf } from "../outcome.ts";

export type Hosted = Extract<RewardSettings, { timeoutSeconds: number }>;
export type Progress = Pick<GradeRequest, "step" | "steps">;
type Scope = "reply" | "group";

/** A host answers `load` with the scope, and `score` with a result for each input. */
export type Question<Settings = Hosted> =
  | { type: "load"; reward: Settings }
  | ({ type: "score"; reward: Settings; inputs: RewardInput[] } & Progress);

/** Loading also starts an interpreter and compiles, so it gets at least this long. */
const LOAD_SECONDS = 30;

export class RewardProcess {
  readonly #command: () => string[];
  readonly #env: NodeJS.ProcessEnv | undefined;
  readonly #turn = new Slots(1);
  /** Of the functions that the live process has loaded. */
  readonly #scopes = new Map<string, Scope>();
  #host: HostProcess | undefined;
  #closed = false;

  /** `command` throws if it is plain that the file cannot be loaded. */
  constructor(command: () => string[], env?: NodeJS.ProcessEnv) {
    this.#command = command;
    this.#env = env;
  }

  /** Rejects with an `InputError` if the reward cannot be loaded. */
  async check(reward: Hosted): Promise<void> {
    await this.#inTurn(() => this.#loaded(reward));
  }

  /**
   * An outcome for each input of one group. The signal stops a user's function
   * between calls, as its process may be slow to load, and a built-in one at once.
   */
  score(
    reward: Hosted,
    inputs: RewardInput[],
    progress: Progress,
    signal?: AbortSignal,
  ): Promise<Outcome[]> {
    return this.#inTurn(async () => {
      const outcomes: Outcome[] = [];
      const stop = (): void => void this.#host?.stop();
      while (outcomes.length < inputs.length) {
        signal?.throwIfAborted();
        if (!("path" in reward)) signal?.addEventListener("abort", stop);
        const rest = inputs.slice(outcomes.length);
        const next = await this.#call(reward, rest, progress).catch((error) =>
          rest.map(() => failed(messageOf(error))),
        );
        signal?.removeEventListener("abort", stop);
        outcomes.push(...next);
      }
      return outcomes;
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#host?.stop();
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#turn.use(work).finally(() => this.#checkOpen());
  }

  #checkOpen(): void {
    if (this.#closed) throw new CohortError("The grader was closed.");
  }

  /** Scores the first input, or all of them if the reward is for groups. */
  async #call(
    reward: Hosted,
    waiting: RewardInput[],
    progress: Progress,
  ): Promise<Outcome[]> {
    const { host, scope } = await this.#loaded(reward);
    const inputs = scope === "group" ? waiting : waiting.slice(0, 1);
    const question: Question = { type: "score", reward, inputs, ...progress };
    const answer = await host.ask<Outcome[]>(question, reward.timeoutSeconds);
    return "error" in answer
      ? inputs.map(() => failed(answer.error))
      : answer.result.map((one) => (one.error ? one : outcomeOf(one)));
  }

  async #loaded(reward: Hosted): Promise<{ host: HostProcess; scope: Scope }> {
    this.#checkOpen();
    const file = "path" in reward ? reward.path : reward.name;
    const refusal = (cause: string): InputError =>
      new InputError(`Cannot load the reward ${file}: ${cause}`);
    if (!this.#host?.alive) {
      this.#scopes.clear();
      try {
        this.#host = new HostProcess(this.#command(), { env: this.#env });
      } catch (error) {
        throw refusal(messageOf(error));
      }
    }
    const host = this.#host;
    const key = JSON.stringify(reward);
    const known = this.#scopes.get(key);
    if (known) return { host, scope: known };

    const seconds = Math.max(reward.timeoutSeconds, LOAD_SECONDS);
    const question: Question = { type: "load", reward };
    const answer = await host.ask<Scope>(question, seconds);
    if ("error" in answer) {
      // The file may be mended, and a process remembers a failed import.
      if (this.#scopes.size === 0) await host.stop();
      throw refusal(answer.error);
    }
    this.#scopes.set(key, answer.result);
    return { host, scope: answer.result };
  }
}
