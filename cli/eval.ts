/** `cohort eval`: the evaluation of `cohort train`, for any model or adapter. */

import { readdirSync } from "node:fs";
import { parse, resolve } from "node:path";
import { InputError } from "../lib/errors.ts";
import { longForm, type Options, stacked } from "../lib/job/layers.ts";
import { loadJob, resolveJob } from "../lib/job/load.ts";
import { overrideLayer } from "../lib/job/overrides.ts";
import type { Job } from "../lib/job/schema.ts";
import { readPeftAdapter } from "../lib/model/peft.ts";
import type { Evaluation } from "../lib/runs/checkpoints.ts";
import { isRunFolder, readRecord } from "../lib/runs/record.ts";
import { HELD_OUT } from "../lib/runs/results.ts";
import { UPLOAD } from "../lib/store/datasets.ts";
import type { OnEvent, Watch } from "../lib/telemetry/events.ts";
import { evaluate } from "../services/learner/evaluation.ts";
import { loadInputs } from "../services/learner/inputs.ts";
import { withLine } from "../services/learner/line.ts";
import { withServices } from "./local/services.ts";
import { findTarget, type Target, withAdapter } from "./local/target.ts";
import {
  exampleLines,
  labelled,
  print,
  printJson,
  shortPath,
} from "./terminal/output.ts";
import { counted, percent, score } from "./terminal/text.ts";
import { watched } from "./terminal/watch.ts";

interface Flags {
  model?: string;
  adapter?: string;
  data?: string;
  set?: string[];
  json?: boolean;
}

/** What to measure, and the job that says on what and how. */
interface Subject {
  job: Job;
  adapter: string | null;
}

const EXAMPLES = 3;

export async function run(
  source: string | undefined,
  flags: Flags,
): Promise<void> {
  const { job, adapter, metrics, samples, skippedPrompts } = await watched(
    async (watch) => {
      const subject = subjectOf(source, flags, watch.onEvent);
      return { ...subject, ...(await measure(subject, watch)) };
    },
  );
  const { step: _, ...figures } = metrics;
  const model = job.model.name;
  if (flags.json) {
    const replies = samples.map(
      ({ step, split, group, advantage, ...reply }) => reply,
    );
    return printJson({ model, adapter, ...figures, skippedPrompts, replies });
  }
  print([
    ...samples
      .slice(0, EXAMPLES)
      .flatMap((reply) => [...exampleLines(reply, { reply }), ""]),
    labelled("Model", shortPath(model)),
    ...(adapter ? [labelled("Adapter", shortPath(adapter))] : []),
    labelled(
      "Accuracy",
      `${percent(metrics.accuracy, 1)} (${counted(metrics.prompts, "prompt")}, greedy)`,
    ),
    labelled("Cut off", percent(metrics.cutOffShare, 1)),
    labelled("Reward", score(metrics.reward)),
  ]);
}

function subjectOf(
  source: string | undefined,
  flags: Flags,
  onEvent: OnEvent,
): Subject {
  const run = [source, flags.model].find((path) => path && isRunFolder(path));
  // A run stands for its job, and for its adapter unless a flag names another.
  const named = flags.model ?? (flags.adapter === undefined ? run : undefined);
  const target = named === undefined ? null : findTarget(named, onEvent);

  let options: Options;
  if (source !== undefined && source !== run) {
    options = loadJob(source);
  } else if (run !== undefined) {
    const { job, pinned } = readRecord(run);
    options = {
      ...job,
      model: { ...job.model, revision: pinned.modelRevision },
      data: { ...job.data, eval: heldOutOf(job, run) },
    };
  } else if (target && flags.data !== undefined) {
    options = {};
  } else {
    throw new InputError(
      "Say what to evaluate: a job, a recipe or a run folder, or --model with --data.",
    );
  }
  const job = evaluationJob(options, target, flags);
  const base = { base: job.model, adapter: target?.adapter ?? null };
  return { job, adapter: withAdapter(base, flags.adapter, onEvent).adapter };
}

/** A cluster's run names an upload, whose copy `cohort download` puts beside it. */
function heldOutOf({ data }: Job, run: string): Job["data"]["eval"] {
  if (data.eval?.type !== "file" || !data.eval.path.startsWith(UPLOAD)) {
    return data.eval;
  }
  const copy = readdirSync(run).find((name) => parse(name).name === HELD_OUT);
  return copy ? { ...data.eval, path: resolve(run, copy) } : null;
}

/** The job with the flags laid over it, and with nothing to train on. */
function evaluationJob(
  given: Options,
  target: Target | null,
  { data, set = [] }: Flags,
): Job {
  let options = given;
  if (target) options = stacked(options, { model: target.base });
  if (data !== undefined) {
    const file = { type: "file", path: resolve(data) };
    options = stacked(options, { data: { train: file, eval: file } });
  }
  for (const override of set) {
    options = stacked(options, longForm(overrideLayer(override, options)));
  }
  const job = resolveJob(options, process.cwd());
  if (job.data.eval === null) {
    throw new InputError(
      "The job has no data.eval. Give the prompts to evaluate with --data.",
    );
  }
  return { ...job, data: { ...job.data, train: job.data.eval } };
}

async function measure(
  { job, adapter }: Subject,
  watch: Watch,
): Promise<Evaluation & { skippedPrompts: number }> {
  const loaded = await loadInputs(job, job.model.revision, watch);
  const inputs = { ...loaded, data: { ...loaded.data, train: [] } };
  const { architecture } = inputs.model;
  const weights = adapter ? readPeftAdapter(adapter, architecture) : null;
  return withServices(inputs, job.engine, watch, (services) =>
    withLine(services, { job: "local", epoch: 1 }, async (line) => {
      const prompts = services.prompts.eval;
      await line.publish(0, weights);
      const evaluation = await evaluate({ ...services, ...line }, prompts, 0);
      return { ...evaluation, skippedPrompts: prompts.skipped.length };
    }),
  );
}
