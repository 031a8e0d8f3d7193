/** `cohort train`. */

import { join } from "node:path";
import { stringify } from "yaml";
import { CohortError, InputError } from "../lib/errors.ts";
import { counted } from "../lib/figures.ts";
import { loadJob } from "../lib/job/load.ts";
import { withPreset } from "../lib/job/recipes.ts";
import type { Job } from "../lib/job/schema.ts";
import { FINAL } from "../lib/runs/results.ts";
import type { RunEvent } from "../lib/telemetry/events.ts";
import { checkGrading, dryRun } from "./local/dry-run.ts";
import { PROBE_GROUPS, probe } from "./local/probe.ts";
import { folderFor, trainJob } from "./local/train.ts";
import { commandLine } from "./terminal/command-line.ts";
import { labelled, print, printJson, shortPath } from "./terminal/output.ts";
import { probeResultLines } from "./terminal/probe.ts";
import { summaryLines } from "./terminal/summary.ts";
import { watched } from "./terminal/watch.ts";

interface Flags {
  preset?: string;
  set?: string[];
  out?: string;
  resume?: boolean;
  dryRun?: boolean;
  /** A number of groups, or true for the default. */
  probe?: number | true;
  checkRewards?: boolean;
  ui?: boolean;
  uiPort?: number;
  json?: boolean;
}

/** Where a run could go on from. */
interface Saved {
  folder: string;
  /** Its newest checkpoint that is known of, such as "Step 4". */
  point: string | null;
}

export async function run(name: string, flags: Flags): Promise<void> {
  const source = withPreset(name, flags.preset);
  const job = loadJob(source, flags.set);
  if (flags.checkRewards) {
    const results = await watched((watch) => checkGrading(job, watch));
    const passed = counted(results.length, "check passes", "checks pass");
    return flags.json
      ? printJson(results)
      : print([`The rewards load, and ${passed}.`]);
  }
  if (flags.probe) return runProbe(job, source, flags);
  if (flags.dryRun) {
    const folder = folderFor(job, source, flags);
    await watched((watch) => dryRun(job, folder, flags.resume ?? false, watch));
    return flags.json ? printJson(job) : print([stringify(job).trimEnd()]);
  }

  const page = flags.ui
    ? await (await import("./ui/training.ts")).openPage(job, source, flags)
    : null;
  let saved: Saved | undefined;
  let sftStep = 0;
  const pointAt = (step: number): string | null => {
    if (step > 0) return `Step ${step}`;
    return sftStep > 0 ? `SFT step ${sftStep}` : null;
  };
  const follow = (event: RunEvent): void => {
    if (event.type === "sft") sftStep = event.metrics.step;
    if (event.type === "start")
      saved = { folder: event.folder, point: pointAt(event.step) };
    if (event.type === "checkpoint" && saved) saved.point = pointAt(event.step);
  };
  const summary = await watched(
    ({ signal, onEvent }) =>
      (page?.train ?? trainJob)(job, source, {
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
    if (passing && saved?.point) {
      error.message += `\n${howToResume(saved, source, flags)}`;
    }
    throw error;
  });
  const label = job.lora ? "Adapter" : "Model";
  const weights = labelled(label, shortPath(join(summary.folder, FINAL)));
  if (flags.json) printJson(summary);
  else print([...summaryLines(summary), weights]);
  await page?.stay();
}

/** `--probe` is a dry run whether or not `--dry-run` is given. */
async function runProbe(job: Job, source: string, flags: Flags): Promise<void> {
  if (flags.resume) {
    throw new InputError(
      "--probe samples a job's starting weights, so it cannot go with --resume.",
    );
  }
  const folder = folderFor(job, source, flags);
  const groups = typeof flags.probe === "number" ? flags.probe : PROBE_GROUPS;
  const found = await watched(async (watch) => {
    await dryRun(job, folder, false, watch);
    return probe(job, folder, groups, watch);
  });
  if (flags.json) printJson(found);
  else print(probeResultLines(job, found));
  // SFT may be there for the very purpose of making some.
  if (found.signal || job.sft) return;
  throw new CohortError("The probe found nothing to learn from.");
}

function howToResume(saved: Saved, source: string, flags: Flags): string {
  const words = [
    ...["train", source],
    ...(flags.set ?? []).flatMap((override) => ["--set", override]),
    ...["--out", shortPath(saved.folder), "--resume"],
  ];
  const nothing = flags.resume ? "No new step" : "No step";
  return `${saved.point ?? nothing} is saved. To go on:\n  ${commandLine(words)}`;
}
