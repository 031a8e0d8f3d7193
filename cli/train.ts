/** `cohort train`. */

import { stringify } from "yaml";
import { abortable } from "../lib/abortable.ts";
import { CohortError, InputError } from "../lib/errors.ts";
import { loadJob } from "../lib/job/load.ts";
import type { Job } from "../lib/job/schema.ts";
import { loadTokenizer } from "../lib/model/tokenizer.ts";
import { type CheckResult, checkRewards } from "../lib/rewards/checks.ts";
import { inspectFolder } from "../lib/runs/claim.ts";
import type { RunEvent, Watch } from "../lib/telemetry/events.ts";
import { createGrader } from "../services/grader/grader.ts";
import { fitPrompts, inputsFor } from "../services/learner/inputs.ts";
import { MemoryPlanner } from "../services/learner/memory/fit.ts";
import { measuredLengths } from "../services/learner/memory/lengths.ts";
import { givenAdapter } from "../services/learner/weight-kinds.ts";
import { folderFor, trainJob } from "./local/train.ts";
import { memoryLines } from "./terminal/memory.ts";
import { labelled, print, printJson, shortPath } from "./terminal/output.ts";
import { summaryLines } from "./terminal/summary.ts";
import { commandLine, counted } from "./terminal/text.ts";
import { watched } from "./terminal/watch.ts";

interface Flags {
  set?: string[];
  out?: string;
  resume?: boolean;
  dryRun?: boolean;
  checkRewards?: boolean;
  json?: boolean;
}

/** Where a run could go on from. */
interface Saved {
  folder: string;
  step: number;
}

export async function run(source: string, flags: Flags): Promise<void> {
  const job = loadJob(source, flags.set);
  if (flags.checkRewards) {
    const results = await watched((watch) => checkedRewards(job, watch));
    const passed = counted(results.length, "check passes", "checks pass");
    return flags.json
      ? printJson(results)
      : print([`The rewards load, and ${passed}.`]);
  }
  if (flags.dryRun) {
    await watched((watch) => check(job, source, flags, watch));
    return flags.json ? printJson(job) : print([stringify(job).trimEnd()]);
  }

  let saved: Saved | undefined;
  const follow = (event: RunEvent): void => {
    if (event.type === "start") saved = { ...event };
    if (event.type === "checkpoint" && saved) saved.step = event.step;
  };
  const summary = await watched(
    ({ signal, onEvent }) =>
      trainJob(job, source, {
        ...flags,
        signal,
        onEvent(event): void {
          follow(event);
          onEvent(event);
        },
      }),
    () => (saved ? howToResume(saved, source, flags) : "Stopped in set-up."),
  ).catch((error) => {
    const passing =
      error instanceof CohortError && !(error instanceof InputError);
    if (passing && saved && saved.step > 0) {
      error.message += `\n${howToResume(saved, source, flags)}`;
    }
    throw error;
  });
  if (flags.json) return printJson(summary);
  const adapter = labelled("Adapter", shortPath(summary.adapter));
  print([...summaryLines(summary), adapter]);
}

/** Loads the rewards and scores the job's checks, which needs no model. */
function checkedRewards(
  job: Job,
  { signal, onEvent }: Watch,
): Promise<CheckResult[]> {
  const grader = createGrader();
  const notify = (message: string): void =>
    onEvent({ type: "notice", message });
  return abortable(checkRewards(grader, job, notify), signal).finally(() =>
    grader.close(),
  );
}

/** Every check that training makes before it starts the engine. */
async function check(
  job: Job,
  source: string,
  flags: Flags,
  watch: Watch,
): Promise<void> {
  const folder = folderFor(job, source, flags);
  const record = inspectFolder(folder, job, flags.resume ?? false);
  await checkedRewards(job, watch);
  const inputs = await inputsFor(job, { folder, record }, watch, {
    weights: false,
  });
  if (job.lora && !record) givenAdapter(job.lora, inputs.model.architecture);
  const settled = { ...record?.pinned.plan, ...job.engine };
  const planner = new MemoryPlanner(inputs, settled, true);
  const tokenizer = loadTokenizer(inputs.model.folder, job.template);
  const prompts = await fitPrompts(
    inputs,
    tokenizer,
    watch.onEvent,
    watch.signal,
  );
  const fit = planner.fit(measuredLengths(inputs, prompts));
  watch.onEvent({ type: "notice", message: memoryLines(fit).join("\n") });
  const message = `The job is sound: ${counted(prompts.train.rows.length, "prompt")} to train on and ${prompts.eval.rows.length} held out. It would ${record ? "resume" : "write to"} ${shortPath(folder)}.`;
  watch.onEvent({ type: "notice", message });
}

function howToResume(saved: Saved, source: string, flags: Flags): string {
  const words = [
    ...["train", source],
    ...(flags.set ?? []).flatMap((override) => ["--set", override]),
    ...["--out", shortPath(saved.folder), "--resume"],
  ];
  const state =
    saved.step > 0 ? `Step ${saved.step} is saved.` : "No step is saved.";
  return `${state} To go on:\n  ${commandLine(words)}`;
}
