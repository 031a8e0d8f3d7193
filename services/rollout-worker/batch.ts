/**
 * Answers one batch: loads its line's newest version, samples, and has each group
 * graded. Loading has the batch's `timeoutSeconds`, and then sampling and grading
 * have it afresh, so that a slow download is never put on a prompt.
 */

import { setMaxListeners } from "node:events";
import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import type { SampleRequest } from "../../lib/engine/engine.ts";
import { CohortError, CrashError, OutageError } from "../../lib/errors.ts";
import type { Outcome, Rollout } from "../../lib/transport/messages.ts";
import type { Batch, WeightSource } from "../../lib/transport/transport.ts";
import type { EpisodeParts } from "./episodes.ts";
import { type OnWorkerEvent, stepOf } from "./events.ts";
import { failure, gradeGroup, type Ungraded } from "./grading.ts";
import type { Models } from "./models.ts";
import type { LoadedPolicy, PolicyCache } from "./policy-cache.ts";
import { answerOnPool, type OpenedPool } from "./pool-batch.ts";
import type { Pools } from "./pools.ts";
import { sampleReplies } from "./replies.ts";

export interface BatchParts extends EpisodeParts {
  models: Models;
  policies: PolicyCache;
  pools: Pools;
  weights: WeightSource;
  onEvent?: OnWorkerEvent;
}

/** Made once, since an abort with no reason takes a stack trace. */
const OVER = new CohortError("The batch is over.");

const TRIAL: SampleRequest = {
  promptIds: [0],
  seeds: [0],
  temperature: 0,
  maxTokens: 1,
  stopIds: [],
};

/**
 * Rejects, leaving rollouts unanswered, if `stop` aborts or the queues fail. After
 * `onSampled`, it has no more need of the engine or the weights.
 */
export async function answerBatch(
  parts: BatchParts,
  batch: Batch,
  stop: AbortSignal,
  onSampled: () => void,
): Promise<Outcome[]> {
  const { policies, pools, weights, onEvent } = parts;
  // In id order, so that the same rollouts make the same batch.
  const rollouts = batch.rollouts.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const { policy, precision, quantize, pool } = rollouts.reduce((a, b) =>
    b.policy.version > a.policy.version ? b : a,
  );
  const groups = rollouts.map(({ id }) => id);
  onEvent?.({ type: "batch", ...stepOf(policy), groups });

  let sampled = false;

  async function answer(outcome: Outcome): Promise<Outcome> {
    // A call that failed because this worker is stopping says nothing of the rollout.
    stop.throwIfAborted();
    await abortable(batch.answer(outcome), stop);
    report(outcome, onEvent);
    return outcome;
  }
  function failAll(cause: "rollout" | "outage", error: unknown): Answers {
    return Promise.all(rollouts.map((r) => answer(failure(r, cause, error))));
  }
  const models = (): Models => (pool ? pools.models(pool.name) : parts.models);
  const load = async (signal: AbortSignal): Promise<LoadedPolicy> =>
    policies.load(policy, precision, signal, quantize, models());
  /** A worker that fails on any prompt at all must not put that on these. */
  function canSample(): Promise<boolean> {
    return inTime(rollouts, "A trial", stop, async (signal) => {
      const { model, adapter } = await load(signal);
      await abortable(model.engine.sample(adapter, [TRIAL]), signal);
      return true;
    }).catch(() => false);
  }
  async function sampleAndGrade(
    loaded: LoadedPolicy,
    signal: AbortSignal,
  ): Answers {
    let replies: Ungraded[][];
    try {
      replies = await sampleReplies(parts, loaded, rollouts, signal);
    } catch (error) {
      if (error instanceof OutageError) return failAll("outage", error);
      if (error instanceof CrashError || signal.aborted) {
        await models().discard(loaded.model);
      }
      return failAll((await canSample()) ? "rollout" : "outage", error);
    }
    sampled = true;
    policies.rest(policy.job);
    onSampled();
    return Promise.all(
      rollouts.map((rollout, i) =>
        gradeGroup(parts, loaded.policy, rollout, at(replies, i), signal).then(
          answer,
        ),
      ),
    );
  }

  function inStages<Loaded>(
    first: (signal: AbortSignal) => Promise<Loaded>,
    then: (loaded: Loaded, signal: AbortSignal) => Answers,
  ): Answers {
    return inTime(rollouts, "Loading the weights", stop, first).then(
      (loaded) =>
        inTime(rollouts, "Sampling and grading", stop, (signal) =>
          then(loaded, signal),
        ),
      (error) => failAll("outage", error),
    );
  }

  if (pool?.served) {
    const { name, served } = pool;
    return inStages(
      async (signal): Promise<OpenedPool> => {
        const client = pools.client(name);
        const folder = await abortable(
          weights.base(policy, { weights: false }),
          signal,
        );
        return { client, served, tokenizer: pools.tokenizer(folder) };
      },
      (opened, signal) => {
        // The next batch fills the room that this one's shorter replies leave.
        onSampled();
        return Promise.all(
          rollouts.map((one) =>
            answerOnPool(parts, opened, one, signal).then(answer),
          ),
        );
      },
    );
  }
  try {
    return await inStages(load, sampleAndGrade);
  } finally {
    if (!sampled) policies.rest(policy.job);
  }
}

type Answers = Promise<Outcome[]>;

/** The work's signal aborts with `stop`, at the timeout, and once it has ended. */
async function inTime<T>(
  rollouts: Rollout[],
  task: string,
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  stop.throwIfAborted();
  const limit = new AbortController();
  setMaxListeners(0, limit.signal);
  const seconds = Math.min(
    ...rollouts.map(({ timeoutSeconds }) => timeoutSeconds ?? Infinity),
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

function report(outcome: Outcome, onEvent: OnWorkerEvent | undefined): void {
  const { id: group, issue, policy } = outcome;
  const about = { ...stepOf(policy), group, issue };
  if (outcome.type === "group") {
    onEvent?.({ type: "group", ...about });
  } else {
    const { cause, message } = outcome;
    onEvent?.({ type: "failure", ...about, cause, message });
  }
}
