/** Finds and checks what a job needs, short of starting anything. */

import { abortable } from "../../lib/abortable.ts";
import { type Dataset, loadData, type Row } from "../../lib/data/dataset.ts";
import { InputError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { Architecture } from "../../lib/model/architecture.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { locateModel } from "../../lib/model/locate.ts";
import type { BaseModel } from "../../lib/model/peft.ts";
import type { Tokenizer } from "../../lib/model/tokenizer.ts";
import type { RunRecord } from "../../lib/runs/record.ts";
import {
  type OnEvent,
  progressTo,
  type Watch,
} from "../../lib/telemetry/events.ts";
import { checkPrompts, contextOf, type Prompts } from "./prompts.ts";

export interface LocalModel {
  folder: string;
  revision: string | null;
  architecture: Architecture;
}

export interface Inputs {
  job: Job;
  data: Dataset;
  model: LocalModel;
  /** The most tokens of prompt plus reply. */
  context: number;
}

export async function openModel(
  { name, revision }: BaseModel,
  { signal, onEvent }: Watch,
): Promise<LocalModel> {
  const locating = locateModel(name, {
    revision: revision ?? undefined,
    onProgress: progressTo(onEvent),
  });
  const found = await abortable(locating, signal);
  return { ...found, architecture: readArchitecture(found.folder) };
}

/** The data comes first: a fault there should not wait for a download. */
export async function loadInputs(
  job: Job,
  revision: string | null,
  watch: Watch,
): Promise<Inputs> {
  const data = await abortable(loadData(job), watch.signal);
  const model = await openModel({ name: job.model.name, revision }, watch);
  const context = contextOf(job, model.architecture.context);
  return { job, data, model, context };
}

/** A resumed run gets the model's revision that it began with, and the same data. */
export async function inputsFor(
  job: Job,
  { folder, record }: { folder: string; record: RunRecord | null },
  watch: Watch,
): Promise<Inputs> {
  const revision = record?.pinned.modelRevision ?? job.model.revision;
  const inputs = await loadInputs(job, revision, watch);
  if (record && record.pinned.dataHash !== inputs.data.hash) {
    const keys = job.data.eval ? "data.train or data.eval" : "data.train";
    throw new InputError(
      `Cannot resume ${folder}, because the rows of ${keys} have changed. Put them back, or start a new run in another folder.`,
    );
  }
  return inputs;
}

export function fitPrompts(
  { job, data, context }: Inputs,
  tokenizer: Tokenizer,
  onEvent: OnEvent,
): { train: Prompts; eval: Prompts } {
  const checked = (rows: Row[], kind: string): Prompts => {
    const prompts = checkPrompts(rows, job, tokenizer, context);
    const { skipped } = prompts;
    const places = skipped.slice(0, 3).map(({ place }) => place);
    if (skipped.length > places.length) places.push("…");
    if (skipped.length > 0) {
      const message = `Skipping ${skipped.length} of ${rows.length} ${kind} prompts that do not fit the context of ${context}: ${places.join("; ")}`;
      onEvent({ type: "notice", message });
    }
    return prompts;
  };
  return {
    train: checked(data.train, "training"),
    eval: checked(data.eval, "held-out"),
  };
}
