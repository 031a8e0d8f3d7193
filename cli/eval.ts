/** `cohort eval`: the evaluation of `cohort train`, for any model or adapter. */

import { counted, percent, score } from "../lib/figures.ts";
import { readPeftAdapter } from "../lib/model/peft.ts";
import { requirePlatform } from "../lib/setup/platform.ts";
import type { Watch } from "../lib/telemetry/events.ts";
import type { SampleRecord } from "../lib/telemetry/metrics.ts";
import { evaluate, type Measurement } from "../services/learner/evaluation.ts";
import { loadInputs } from "../services/learner/inputs.ts";
import { withLine } from "../services/learner/line.ts";
import {
  type EvalFlags,
  type Subject,
  subjectOf,
} from "./local/evaluation-job.ts";
import { withServices } from "./local/services.ts";
import {
  exampleLines,
  labelled,
  print,
  printJson,
  shortPath,
} from "./terminal/output.ts";
import { scoreLines } from "./terminal/scores.ts";
import { watched } from "./terminal/watch.ts";

const SAMPLES = { text: 3, json: 10 };

export async function run(
  source: string | undefined,
  flags: EvalFlags & { samples?: number },
): Promise<void> {
  requirePlatform();
  const { job, adapter, metrics, samples, skippedPrompts } = await watched(
    async (watch) => {
      const subject = subjectOf(source, flags, watch.onEvent);
      return { ...subject, ...(await measure(subject, watch)) };
    },
  );
  const { step: _, ...figures } = metrics;
  const { repliesPerPrompt, temperature } = metrics;
  const model = job.model.name;
  const shown = samples
    .filter((_, index) => index % repliesPerPrompt === 0)
    .slice(0, flags.samples ?? SAMPLES[flags.json ? "json" : "text"]);
  if (flags.json) {
    return printJson({
      model,
      adapter,
      ...figures,
      skippedPrompts,
      samples: shown.map(outsideRun),
      replies: samples.map(outsideRun),
    });
  }
  const drawn =
    temperature === 0
      ? "greedy"
      : `${counted(repliesPerPrompt, "reply", "replies")} each at temperature ${temperature}`;
  print([
    ...shown.flatMap((reply) => [...exampleLines(reply, { reply }), ""]),
    labelled("Model", shortPath(model)),
    ...(adapter ? [labelled("Adapter", shortPath(adapter))] : []),
    ...scoreLines(
      metrics,
      ` (${counted(metrics.prompts, "prompt")}, ${drawn})`,
    ),
    labelled("Cut off", percent(metrics.cutOffShare, 1)),
    labelled("Reward", score(metrics.reward)),
  ]);
}

function outsideRun(sample: SampleRecord): Partial<SampleRecord> {
  const { step, split, group, advantage, ...reply } = sample;
  return reply;
}

async function measure(
  { job, adapter, seed, revisions }: Subject,
  watch: Watch,
): Promise<Measurement & { skippedPrompts: number }> {
  const loaded = await loadInputs(job, job.model.revision, watch, {
    heldOutOnly: true,
    revisions,
  });
  // With no steps, the engine's plan leaves no room for training.
  const inputs = { ...loaded, job: { ...job, steps: 0, sft: null } };
  const { architecture } = inputs.model;
  const weights = adapter ? readPeftAdapter(adapter, architecture) : null;
  return withServices(inputs, job.engine, watch, (services) =>
    withLine(services, { job: "local", epoch: 1 }, async (line) => {
      const prompts = services.prompts.eval;
      await line.publish(0, weights);
      // Only here, since the job's own seed says which rows are held out.
      const parts = { ...services, ...line, job: { ...job, seed } };
      const evaluation = await evaluate(parts, prompts, 0);
      return { ...evaluation, skippedPrompts: prompts.skipped.length };
    }),
  );
}
