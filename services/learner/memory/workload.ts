/** What a job asks of the learner's engine. */

import { existsSync } from "node:fs";
import type {
  Groups,
  TrainingLoad,
  Workload,
} from "../../../lib/engine/memory/workload.ts";
import { nf4Names } from "../../../lib/engine/plan.ts";
import { InputError } from "../../../lib/errors.ts";
import {
  type AdapterShape,
  adapterLayout,
  adapterShape,
} from "../../../lib/model/adapter.ts";
import { storedNf4Names } from "../../../lib/model/bitsandbytes.ts";
import { givenAdapter } from "../given-adapter.ts";
import type { Inputs } from "../inputs.ts";
import type { JobLengths, Lengths } from "./lengths.ts";

/** What a job leaves unsaid. */
export interface Circumstances {
  /** False on a cluster, where workers have engines of their own. */
  samples: boolean;
  /** The matrices that a bitsandbytes checkpoint has in NF4, if that is known. */
  storedNf4: ReadonlySet<string> | null;
  /** That of the adapter in `lora.from`. */
  givenShape: AdapterShape | null;
}

export function circumstancesOf(
  { job, model }: Inputs,
  samples: boolean,
): Circumstances {
  const { architecture, folder } = model;
  const trains = job.steps !== 0 || job.sft !== null;
  if (trains && architecture.quantized && job.lora === null) {
    throw new InputError(
      `${job.model.name} is stored in 4 bits, so its weights cannot be trained. Set lora, or use the model's bf16 weights.`,
    );
  }
  // A run that resumes does not need the folder any more.
  const { lora } = job;
  const given =
    trains && lora?.from && existsSync(lora.from)
      ? givenAdapter(lora, architecture)
      : null;
  return {
    samples,
    storedNf4: architecture.quantized
      ? storedNf4Names(folder, architecture)
      : null,
    givenShape: given && {
      rank: given.rank,
      alpha: given.alpha,
      targets: given.targets,
    },
  };
}

export function workloadOf(
  inputs: Inputs,
  lengths: JobLengths,
  circumstances: Circumstances,
): Workload {
  const { samples, storedNf4 } = circumstances;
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
      batches.length > 0
        ? { ...trainingOf(inputs, circumstances), batches }
        : null,
  };
}

function trainingOf(
  { job, model }: Inputs,
  { samples, givenShape }: Circumstances,
): Omit<TrainingLoad, "batches"> {
  const { lora, loss, sft, optimizer } = job;
  const moved =
    sft !== null || loss.refreshEvery !== null || Boolean(lora?.from);
  const stale = job.rollouts.maxStaleness > 0;
  return {
    adapterSize:
      lora &&
      adapterLayout(model.architecture, givenShape ?? adapterShape(lora)).size,
    optimizers: [optimizer.type, ...(sft ? [sft.optimizer.type] : [])],
    reference: loss.beta === 0 ? "none" : moved ? "own" : "base",
    // The worker holds the last version until the next one is there.
    versions: samples ? (stale ? 3 : 2) : 1,
    overlaps: samples && stale,
  };
}
