/** From the arguments of `cohort eval` to the weights to measure, and a job. */

import { readdirSync } from "node:fs";
import { parse, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../lib/errors.ts";
import { hasHeldOut } from "../../lib/job/consistency.ts";
import { longForm, type Options } from "../../lib/job/layers.ts";
import { loadJob, resolveJob } from "../../lib/job/load.ts";
import { overrideLayer } from "../../lib/job/overrides.ts";
import { withPreset } from "../../lib/job/recipes.ts";
import type { Job } from "../../lib/job/schema.ts";
import { template } from "../../lib/job/sections/sampling.ts";
import { stacked } from "../../lib/job/stacking.ts";
import { isRunFolder, readRecord } from "../../lib/runs/record.ts";
import { HELD_OUT } from "../../lib/runs/results.ts";
import { UPLOAD } from "../../lib/store/datasets.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import { type SamplingFlags, withSamplingFlags } from "./sampling-flags.ts";
import { findTarget, trainedWith, withAdapter } from "./target.ts";

export interface EvalFlags extends SamplingFlags {
  preset?: string;
  model?: string;
  data?: string;
  limit?: number;
  replies?: number;
  temperature?: number;
  passAt?: number[];
  set?: string[];
}

export interface Subject {
  job: Job;
  adapter: string | null;
  /** For sampling. */
  seed: number;
  /** Of the Hub's data sets, as a run pinned them. */
  revisions: Record<string, string> | undefined;
}

export function subjectOf(
  source: string | undefined,
  { seed, ...flags }: EvalFlags,
  onEvent: OnEvent,
): Subject {
  const isRun = source !== undefined && isRunFolder(source);
  if (flags.preset !== undefined && (isRun || source === undefined)) {
    throw new InputError("--preset goes with a recipe's name.");
  }
  // A run stands for its job, and for its weights unless a flag names others.
  const model =
    flags.model ?? (isRun && flags.adapter === undefined ? source : undefined);
  const target = model === undefined ? null : findTarget(model, onEvent);
  const weights = withAdapter(
    target ?? { adapter: null, run: null },
    flags.adapter,
    onEvent,
  );
  const run = isRun ? source : source === undefined ? target?.run : null;
  const given = run ? jobOf(run) : jobNamed(source, flags);

  const trained = trainedWith(weights);
  const layers = [
    given ?? {},
    given ? lackedBy(given, trained) : trained,
    { model: target?.base },
    dataLayer(flags, given),
    evalLayer(flags, given),
  ];
  let options = withSamplingFlags(layers.reduce(stacked, {}), flags);
  for (const override of flags.set ?? []) {
    options = stacked(options, longForm(overrideLayer(override, options)));
  }
  const job = resolveJob(options, process.cwd());
  if (job.rollouts.pool !== null) {
    throw new InputError(
      "rollouts.pool is for training. cohort eval samples with Cohort's own engine.",
    );
  }
  if (given?.rollouts.pool) {
    const message = `Sampling with Cohort's own engine, and not with the job's pool.`;
    onEvent({ type: "notice", message });
  }
  if (!hasHeldOut(job)) {
    throw new InputError(
      "The job has no data.eval. Give the prompts to evaluate with --data.",
    );
  }
  const revisions = run ? readRecord(run).pinned.dataRevisions : undefined;
  // A job alone stands for the weights that it would start from.
  const adapter = weights.adapter ?? (target ? null : (job.lora?.from ?? null));
  return { job, adapter, seed: seed ?? job.seed, revisions };
}

/** Null if the flags say enough without one. */
function jobNamed(source: string | undefined, flags: EvalFlags): Job | null {
  if (source !== undefined) return loadJob(withPreset(source, flags.preset));
  if (flags.model !== undefined && flags.data !== undefined) return null;
  throw new InputError(
    "Say what to evaluate: a job, a recipe or a run folder, or --model with --data.",
  );
}

function jobOf(run: string): Job {
  const { job, pinned } = readRecord(run);
  return {
    ...job,
    device: "auto",
    model: { ...job.model, revision: pinned.modelRevision },
    data: { ...job.data, eval: heldOutOf(job, run) },
  };
}

/** A cluster's run names an upload, whose copy `cohort download` puts beside it. */
function heldOutOf({ data }: Job, run: string): Job["data"]["eval"] {
  if (data.eval?.type !== "file" || !data.eval.path.startsWith(UPLOAD)) {
    return data.eval;
  }
  const copy = readdirSync(run).find((name) => parse(name).name === HELD_OUT);
  return copy ? { ...data.eval, path: resolve(run, copy) } : null;
}

/** Trained weights keep their base, and their template unless the job has its own. */
function lackedBy(job: Job, trained: Options): Options {
  const plain = isDeepStrictEqual(job.template, template.parse({}));
  return {
    model: trained.model,
    template: plain ? trained.template : undefined,
  };
}

/** A job needs training rows to be valid, though they are not read. */
function dataLayer({ data }: EvalFlags, job: Job | null): Options {
  if (data === undefined) return {};
  const file = { type: "file", path: resolve(data) };
  return { data: { train: job ? undefined : file, eval: file } };
}

/** The flags, and the end of whatever in the job they would contradict. */
function evalLayer(flags: EvalFlags, job: Job | null): Options {
  const { limit, temperature, passAt } = flags;
  const own = job?.eval.replies ?? 1;
  const replies =
    flags.replies ?? (temperature === 0 ? 1 : Math.max(own, ...(passAt ?? [])));
  const wasGreedy = replies > 1 && job?.eval.temperature === 0;
  return {
    eval: {
      limit,
      replies,
      temperature: temperature ?? (wasGreedy ? null : undefined),
      passAt: passAt ?? job?.eval.passAt.filter((k) => k <= replies),
      metric: "accuracy",
      earlyStop: null,
    },
    // Nothing is trained, so nothing may be refused for how it would be.
    lora: job?.lora ? undefined : {},
    lengthPenalty: null,
    rollouts: { pool: null },
    checkpoint: { best: false },
  };
}
