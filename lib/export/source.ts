/** What is being exported: trained weights, the model under them, and their run. */

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { InputError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import { TEMPLATE_FILE } from "../model/chat-template.ts";
import { readArchitecture } from "../model/config.ts";
import { type LocateOptions, locateModel } from "../model/locate.ts";
import {
  ADAPTER_CONFIG,
  type BaseModel,
  peftBaseModel,
  readPeftAdapter,
} from "../model/peft.ts";
import { checkpointDamage, readCheckpoint } from "../runs/checkpoints.ts";
import { readRecord } from "../runs/record.ts";
import { BEST, FINAL, isFinished, readSummary } from "../runs/results.ts";
import type { WholeModel } from "./model-tensors.ts";

export interface Source {
  /** The folder of a PEFT adapter, or of a model. */
  weights: string;
  /** The run folder that it lies in. */
  run: string | null;
  /** Where the base model is, if not where the run left it. */
  model?: string;
}

export interface Origin {
  folder: string;
  job: Job;
  step: number;
  /** Those that the weights have taken, if the job has SFT. */
  sftSteps?: number;
}

export interface Trained {
  model: WholeModel;
  /** Null for a model that no run is known to have made. */
  base: BaseModel | null;
  run: Origin | null;
}

/** With `weights: false`, an adapter's base may lack its weights. */
export async function openSource(
  source: Source,
  options: LocateOptions,
): Promise<Trained> {
  const { weights, run: folder } = source;
  const record = folder === null ? null : readRecord(folder);
  const job = record?.job;
  const run =
    folder && job ? { folder, job, ...stepOf(folder, weights) } : null;
  const known = record && {
    name: record.job.model.name,
    revision: record.pinned.modelRevision,
  };
  const given = source.model && { name: source.model, revision: null };
  const stopIds = job?.sampling.stopIds;
  if (!existsSync(join(weights, ADAPTER_CONFIG))) {
    await locateModel(weights);
    return { model: { folder: weights, stopIds }, base: given || known, run };
  }

  const base = given || known || peftBaseModel(weights);
  const located = await locateBase(base, options);
  const path = join(weights, TEMPLATE_FILE);
  const model = {
    folder: located,
    adapter: readPeftAdapter(weights, readArchitecture(located)),
    quantize: job?.model.quantize,
    template: job?.template ?? (existsSync(path) ? { path } : {}),
    stopIds,
  };
  return { model, base, run };
}

export async function locateBase(
  { name, revision }: BaseModel,
  options: LocateOptions,
): Promise<string> {
  try {
    return (await locateModel(name, { ...options, revision })).folder;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      `The base model is needed, and cannot be had. ${error.message} If it has moved, name it with --model.`,
    );
  }
}

function stepOf(
  run: string,
  weights: string,
): Pick<Origin, "step" | "sftSteps"> {
  const name = basename(weights);
  if (name === FINAL || name === BEST) {
    if (!isFinished(run)) {
      throw new InputError(
        `${weights} is from before the run was resumed. Export the run folder itself, or one of its checkpoints.`,
      );
    }
    const { steps, best, sft } = readSummary(run);
    const step = (name === BEST ? best?.step : undefined) ?? steps;
    return { step, sftSteps: sft?.steps };
  }
  const damage = checkpointDamage(weights);
  if (damage) {
    throw new InputError(
      `${weights} is damaged: ${damage}. Export another checkpoint.`,
    );
  }
  const { step, sft } = readCheckpoint(weights).state;
  return { step, sftSteps: sft?.steps };
}
