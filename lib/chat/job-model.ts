/** A job's base model, loaded as the job loads it. */

import type { Engine } from "../engine/engine.ts";
import { freeMemory } from "../engine/memory/free.ts";
import { startEngine } from "../engine/start.ts";
import { OutageError } from "../errors.ts";
import { size } from "../figures.ts";
import type { Job } from "../job/schema.ts";
import type { Architecture } from "../model/architecture.ts";
import { readArchitecture } from "../model/config.ts";
import { locateModel } from "../model/locate.ts";
import { weightBytes } from "../model/size.ts";
import { loadTokenizer, type Tokenizer } from "../model/tokenizer.ts";
import { readRecord } from "../runs/record.ts";
import { hasRuntime } from "../setup/runtime.ts";
import { ChatRefusal } from "./protocol.ts";

export interface JobModel {
  run: string;
  job: Job;
  architecture: Architecture;
  tokenizer: Tokenizer;
  engine: Engine;
  /** The most tokens of messages plus reply, and of all chats in the cache. */
  context: number;
}

/** Unless the job sets a longer one. A model's own would take gigabytes of cache. */
const USUAL_CONTEXT = 8192;

/** `fromLearner` gives the base model's folder while the job is running. */
export async function openJobModel(
  { run, threads }: { run: string; threads?: number },
  fromLearner: () => Promise<string | null>,
): Promise<JobModel> {
  if (!hasRuntime()) {
    throw new ChatRefusal(
      "no-runtime",
      "This API's machine has no TensorFlow runtime, so it cannot run a model. The operator can set one up with `cohort setup --device cpu`.",
    );
  }
  const { job, pinned } = readRecord(run);
  const { name, quantize } = job.model;
  const folder =
    (await fromLearner()) ??
    (await locateModel(name, { revision: pinned.modelRevision })).folder;
  const architecture = readArchitecture(folder);
  requireMemory(job, architecture);
  const context = Math.min(
    architecture.context,
    Math.max(USUAL_CONTEXT, job.model.context ?? 0),
  );
  const tokenizer = loadTokenizer(folder, job.template);
  const engine = await startEngine({
    folder,
    // A GPU's memory belongs to the learner or worker that planned for it.
    device: "cpu",
    precision: job.precision,
    quantize,
    longestSequence: context,
    plan: { threads, cacheTokens: Math.max(context, USUAL_CONTEXT) },
  });
  return { run, job, architecture, tokenizer, engine, context };
}

/** In a container, running out would end the API too. */
function requireMemory(job: Job, architecture: Architecture): void {
  const copies = job.lora ? 1 : 2;
  const needed =
    copies * weightBytes(architecture, job.precision, job.model.quantize);
  const free = freeMemory();
  if (needed <= free) return;
  throw new OutageError(
    `its weights need ${size(needed)} of memory, and this API has ${size(free)} free. Download the job and export it instead.`,
  );
}
