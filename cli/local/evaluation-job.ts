/** From the arguments of `cohort eval` to the weights to measure, and a job. */

import { readdirSync } from "node:fs";
import { parse, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../lib/errors.ts";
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
}

export function subjectOf(
  source: string | undefined,
  flags: EvalFlags,
  onEvent: OnEvent,
): Subject {
  const run = [source, flags.model].find((path) => path && isRunFolder(path));
  // A run stands for its job, and for its weights unless a flag names others.
  const named = flags.model ?? (flags.adapter === undefined ? run : undefined);
  const target = named === undefined ? null : findTarget(named, onEvent);
  const weights = withAdapter(
    target ?? { adapter: null, job: null },
    flags.adapter,
    onEvent,
  );

  let given: Job | null = target?.job ?? null;
  if (source === run && run) given = jobOf(run);
  else if (source) given = loadJob(withPreset(source, flags.preset));
  else if (run) given = jobOf(run);
  if (!given && !(target && flags.data !== undefined)) {
    throw new InputError(
      "Say what to evaluate: a job, a recipe or a run folder, or --model with --data.",
    );
  }

  const trained = trainedWith(weights);
  const layers = [
    given ?? {},
    given ? lackedBy(given, trained) : trained,
    { model: target?.base },
    dataLayer(flags),
    evalLayer(flags, given),
  ];
  let options = withSamplingFlags(layers.reduce(stacked, {}), flags);
  for (const override of flags.set ?? []) {
    options = stacked(options, longForm(overrideLayer(override, options)));
  }
  return { job: resolveJob(options, process.cwd()), adapter: weights.adapter };
}

function jobOf(run: string): Job {
  const { job, pinned } = readRecord(run);
  return {
    ...job,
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

function dataLayer({ data }: EvalFlags): Options {
  if (data === undefined) return {};
  const file = { type: "file", path: resolve(data) };
  return { data: { train: file, eval: file, heldOut: null } };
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
  };
}
