/**
 * Samples a batch on a model that this worker loads: its engine, or a server that
 * it runs. The rollouts go through it together, on the line's newest version.
 */

import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import type { SampleRequest } from "../../lib/engine/engine.ts";
import { CrashError, OutageError } from "../../lib/errors.ts";
import type { Outcome } from "../../lib/transport/messages.ts";
import type { EpisodeParts } from "./episodes.ts";
import { gradeGroup, type Ungraded } from "./grading.ts";
import type { HeldBatch } from "./held-batch.ts";
import type { Models } from "./models.ts";
import type { LoadedPolicy, PolicyCache } from "./policy-cache.ts";
import { sampleReplies } from "./replies.ts";

export interface ModelParts extends EpisodeParts {
  policies: PolicyCache;
}

const TRIAL: SampleRequest = {
  promptIds: [0],
  seeds: [0],
  temperature: 0,
  maxTokens: 1,
  stopIds: [],
};

/** `models` may throw, which is an outage. */
export async function answerOnModel(
  parts: ModelParts,
  batch: HeldBatch,
  models: () => Models,
): Promise<Outcome[]> {
  const { policies } = parts;
  const { policy, precision, quantize } = batch.newest;
  let sampled = false;

  const load = async (signal: AbortSignal): Promise<LoadedPolicy> =>
    policies.load(policy, precision, signal, quantize, models());

  /** A worker that fails on any prompt at all must not put that on these. */
  function canSample(): Promise<boolean> {
    const trial = batch.inTime("A trial", async (signal) => {
      const { model, adapter } = await load(signal);
      await abortable(model.engine.sample(adapter, [TRIAL]), signal);
      return true;
    });
    return trial.catch(() => false);
  }

  async function sampleAndGrade(
    loaded: LoadedPolicy,
    signal: AbortSignal,
  ): Promise<Outcome[]> {
    let replies: Ungraded[][];
    try {
      replies = await sampleReplies(parts, loaded, batch.rollouts, signal);
    } catch (error) {
      if (error instanceof OutageError) return batch.failAll("outage", error);
      if (error instanceof CrashError || signal.aborted) {
        await models().discard(loaded.model);
      }
      return batch.failAll((await canSample()) ? "rollout" : "outage", error);
    }
    sampled = true;
    policies.rest(policy.job);
    batch.onSampled();
    return batch.answerEach((rollout, index) =>
      gradeGroup(parts, loaded.policy, rollout, at(replies, index), signal),
    );
  }

  try {
    return await batch.inStages(load, sampleAndGrade);
  } finally {
    if (!sampled) policies.rest(policy.job);
  }
}
