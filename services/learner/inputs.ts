/** Finds and checks what a job needs, short of starting anything. */

import { abortable } from "../../lib/abortable.ts";
import {
  type Dataset,
  type LoadOptions,
  loadData,
} from "../../lib/data/dataset.ts";
import type { Rows } from "../../lib/data/rows.ts";
import { checkStopIds } from "../../lib/engine/requests.ts";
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
import { checkPrompts, contextOf, noticesOf, type Prompts } from "./prompts.ts";
import { fitSftRows, type SftRows } from "./sft-rows.ts";

/** More than usual chat templates add, with a default system message. */
const TEMPLATE_TOKENS = 128;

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

/** The rows that fit the model, ready to be tokenised. */
export interface Fitted {
  train: Prompts;
  eval: Prompts;
  sft: SftRows | null;
}

interface Wanted {
  /** False downloads only the model's config and tokenizer. */
  weights?: boolean;
}

export async function openModel(
  { name, revision }: BaseModel,
  { signal, onEvent }: Watch,
  wanted: Wanted = {},
): Promise<LocalModel> {
  const locating = locateModel(name, {
    ...wanted,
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
  {
    weights,
    ...options
  }: Wanted & Pick<LoadOptions, "revisions" | "heldOutOnly"> = {},
): Promise<Inputs> {
  const { signal, onEvent } = watch;
  const loading = loadData(job, {
    ...options,
    signal,
    onProgress: progressTo(onEvent),
    onNotice: (message) => onEvent({ type: "notice", message }),
  });
  const data = await abortable(loading, signal);
  const model = await openModel({ name: job.model.name, revision }, watch, {
    weights,
  });
  const context = contextOf(job, model.architecture.context);
  checkStopIds(job.sampling, model.architecture.vocab);
  return { job, data, model, context };
}

/** A resumed run gets the revisions that it began with, and the same rows. */
export async function inputsFor(
  job: Job,
  { folder, record }: { folder: string; record: RunRecord | null },
  watch: Watch,
  wanted: Wanted = {},
): Promise<Inputs> {
  const revision = record?.pinned.modelRevision ?? job.model.revision;
  const revisions = record?.pinned.dataRevisions;
  const inputs = await loadInputs(job, revision, watch, {
    ...wanted,
    revisions,
  });
  if (record && record.pinned.dataHash !== inputs.data.hash) {
    const keys = [
      "data.train",
      job.data.eval && "data.eval",
      job.sft && "sft.data",
    ];
    throw new InputError(
      `Cannot resume ${folder}, because the rows of ${keys.filter(Boolean).join(" or ")} have changed. Put them back, or start a new run in another folder.`,
    );
  }
  return inputs;
}

/** A generous guess at the longest sequence, which needs no tokenizer. */
export function longestSequence({ job, data, context }: Inputs): number {
  const { maxPromptTokens: limit } = job.data;
  const prompt = Math.min(
    Math.max(data.longest.train, data.longest.eval) + TEMPLATE_TOKENS,
    typeof limit === "number" ? limit : Infinity,
  );
  const example = Math.min(
    data.longest.sft + TEMPLATE_TOKENS,
    job.sft?.maxTokens ?? Infinity,
  );
  const lengths = [
    prompt + job.sampling.maxTokens,
    job.sft ? example : 0,
    job.environment?.maxTokens ?? 0,
  ];
  return Math.min(context, Math.max(...lengths));
}

export async function fitPrompts(
  { job, data, context }: Inputs,
  tokenizer: Tokenizer,
  onEvent: OnEvent,
  signal?: AbortSignal,
): Promise<Fitted> {
  const following = { signal, onProgress: progressTo(onEvent) };
  const checked = async (
    rows: Rows,
    kind: string,
    limit: number | null,
  ): Promise<Prompts> => {
    const options = { ...following, limit };
    const prompts = await checkPrompts(rows, job, tokenizer, context, options);
    for (const message of noticesOf(prompts, job, kind)) {
      onEvent({ type: "notice", message });
    }
    return prompts;
  };
  const train = await checked(data.train, "training", null);
  const limit = data.train.length > 0 ? train.limit : null;
  return {
    train,
    eval:
      data.eval.length > 0
        ? await checked(data.eval, "held-out", limit)
        : { ...train, rows: [], skipped: [] },
    sft: await fitSftRows(job, data.sft, tokenizer, context, onEvent, signal),
  };
}
