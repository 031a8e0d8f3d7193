/** What a job asks of the learner's engine. */

import type {
  Groups,
  TrainingLoad,
  Workload,
} from "../../../lib/engine/memory/workload.ts";
import { nf4Names } from "../../../lib/engine/plan.ts";
import { adapterLayout, adapterShape } from "../../../lib/model/adapter.ts";
import type { Inputs } from "../inputs.ts";
import type { JobLengths, Lengths } from "./lengths.ts";

export interface Circumstances {
  lengths: JobLengths;
  /** False on a cluster, where workers have engines of their own. */
  samples: boolean;
  /** The matrices that a bitsandbytes checkpoint has in NF4, if that is known. */
  storedNf4: ReadonlySet<string> | null;
}

export function workloadOf(
  inputs: Inputs,
  { lengths, samples, storedNf4 }: Circumstances,
): Workload {
  const { job, data, model, context } = inputs;
  const { batch, environment, rollouts, sft } = job;
  function groups(
    count: number,
    replies: number,
    prompts: Lengths,
    episodes: boolean,
  ): Groups[] {
    const longest = Math.min(
      context,
      environment && episodes
        ? environment.maxTokens
        : prompts.longestPrompt + job.sampling.maxTokens,
    );
    const reply = Math.max(1, longest - prompts.longestPrompt);
    return count > 0 ? [{ count, replies, ...prompts, reply, episodes }] : [];
  }
  const step = (steps: number): Groups[] =>
    groups(
      job.steps !== 0 && data.train.length > 0 ? steps * batch.prompts : 0,
      batch.replies,
      lengths.train,
      environment?.evalOnly === false,
    );
  const heldOut = groups(
    data.eval.length,
    job.eval.replies,
    lengths.eval,
    environment !== null,
  );
  const examples =
    sft && data.sft.length > 0
      ? [{ count: sft.batch, replies: 1, ...lengths.sft, reply: 1 }]
      : [];
  const batches = [...step(1), ...examples];
  return {
    precision: job.precision,
    nf4: storedNf4 ?? nf4Names(model.architecture, job.model.quantize),
    sampled: samples ? [...step(rollouts.maxStaleness + 1), ...heldOut] : [],
    training:
      batches.length > 0 ? { ...trainingOf(inputs, samples), batches } : null,
  };
}

function trainingOf(
  { job, model }: Inputs,
  samples: boolean,
): Omit<TrainingLoad, "batches"> {
  const { lora, loss, sft, optimizer } = job;
  const moved =
    sft !== null || loss.refreshEvery !== null || Boolean(lora?.from);
  const stale = job.rollouts.maxStaleness > 0;
  return {
    adapterSize:
      lora && adapterLayout(model.architecture, adapterShape(lora)).size,
    optimizers: [optimizer.type, ...(sft ? [sft.optimizer.type] : [])],
    reference: loss.beta === 0 ? "none" : moved ? "own" : "base",
    // The worker holds the last version until the next one is there.
    versions: samples ? (stale ? 3 : 2) : 1,
    overlaps: samples && stale,
  };
}
