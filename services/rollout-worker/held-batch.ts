/**
 * A batch that this worker holds, and its deadlines. Loading has the batch's
 * `timeoutSeconds`, and then sampling and grading have it afresh, so that a slow
 * download is never put on a prompt.
 */

import { setMaxListeners } from "node:events";
import { abortable } from "../../lib/abortable.ts";
import { CohortError } from "../../lib/errors.ts";
import type {
  Outcome,
  Rollout,
  RolloutFailure,
} from "../../lib/transport/messages.ts";
import type { Batch } from "../../lib/transport/transport.ts";
import { type OnWorkerEvent, stepOf } from "./events.ts";
import { failure } from "./grading.ts";

interface Hooks {
  /** Once it aborts, nothing more is answered. */
  stop: AbortSignal;
  /** The batch has no more need of the engine or the weights. */
  onSampled(): void;
  onEvent?: OnWorkerEvent;
}

/** Made once, since an abort with no reason takes a stack trace. */
const OVER = new CohortError("The batch is over.");

/** What answers a rollout rejects if `stop` has aborted, or if the queues fail. */
export class HeldBatch {
  /** In id order, so that the same rollouts make the same batch. */
  readonly rollouts: Rollout[];
  /** The one that asks for the newest weights, which suit them all. */
  readonly newest: Rollout;
  readonly onSampled: () => void;
  readonly #batch: Batch;
  readonly #hooks: Hooks;

  constructor(batch: Batch, hooks: Hooks) {
    this.#batch = batch;
    this.#hooks = hooks;
    this.onSampled = hooks.onSampled;
    this.rollouts = batch.rollouts.toSorted((a, b) => (a.id < b.id ? -1 : 1));
    this.newest = this.rollouts.reduce((a, b) =>
      b.policy.version > a.policy.version ? b : a,
    );
    const groups = this.rollouts.map(({ id }) => id);
    hooks.onEvent?.({ type: "batch", ...stepOf(this.newest.policy), groups });
  }

  /** Answers every rollout, each as soon as its own outcome is there. */
  answerEach(
    outcomeOf: (rollout: Rollout, index: number) => Outcome | Promise<Outcome>,
  ): Promise<Outcome[]> {
    return Promise.all(
      this.rollouts.map(async (one, i) =>
        this.#answer(await outcomeOf(one, i)),
      ),
    );
  }

  failAll(cause: RolloutFailure["cause"], error: unknown): Promise<Outcome[]> {
    return this.answerEach((rollout) => failure(rollout, cause, error));
  }

  inStages<Loaded>(
    load: (signal: AbortSignal) => Promise<Loaded>,
    answer: (loaded: Loaded, signal: AbortSignal) => Promise<Outcome[]>,
  ): Promise<Outcome[]> {
    return this.inTime("Loading the weights", load).then(
      (loaded) =>
        this.inTime("Sampling and grading", (signal) => answer(loaded, signal)),
      (error) => this.failAll("outage", error),
    );
  }

  /** The work's signal aborts with `stop`, at the timeout, and once it has ended. */
  async inTime<T>(
    task: string,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const { stop } = this.#hooks;
    stop.throwIfAborted();
    const limit = new AbortController();
    setMaxListeners(0, limit.signal);
    const seconds = Math.min(
      ...this.rollouts.map(({ timeoutSeconds }) => timeoutSeconds ?? Infinity),
    );
    const expire = (): void =>
      limit.abort(
        new CohortError(
          `${task} took more than ${seconds} s. If it needs longer, raise rollouts.timeoutSeconds.`,
        ),
      );
    const timer = seconds < Infinity ? setTimeout(expire, seconds * 1000) : 0;
    const end = (): void => limit.abort(stop.reason ?? OVER);
    stop.addEventListener("abort", end);
    try {
      return await work(limit.signal);
    } finally {
      clearTimeout(timer);
      stop.removeEventListener("abort", end);
      end();
    }
  }

  async #answer(outcome: Outcome): Promise<Outcome> {
    const { stop, onEvent } = this.#hooks;
    // A call that failed because this worker is stopping says nothing of the rollout.
    stop.throwIfAborted();
    await abortable(this.#batch.answer(outcome), stop);
    const { id: group, issue, policy } = outcome;
    const about = { ...stepOf(policy), group, issue };
    if (outcome.type === "group") {
      onEvent?.({ type: "group", ...about });
    } else {
      const { cause, message } = outcome;
      onEvent?.({ type: "failure", ...about, cause, message });
    }
    return outcome;
  }
}
