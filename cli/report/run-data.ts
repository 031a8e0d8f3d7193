/** What a report knows of one run, which may still be training. */

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { sampleSchema } from "../../lib/api/measures.ts";
import { diagnose } from "../../lib/diagnosis/diagnose.ts";
import type { Diagnosis } from "../../lib/diagnosis/findings.ts";
import { jsonIn } from "../../lib/json.ts";
import { readRange } from "../../lib/open-file.ts";
import { LogReader } from "../../lib/runs/log-reader.ts";
import { logName } from "../../lib/runs/logs.ts";
import { type RunRecord, readRecord } from "../../lib/runs/record.ts";
import { readSummary, SUMMARY } from "../../lib/runs/results.ts";
import type {
  SampleRecord,
  StepMetrics,
  Summary,
} from "../../lib/telemetry/metrics.ts";
import { LogTable } from "./log-table.ts";

export interface RunData extends RunRecord {
  /** Tells it from the report's other runs. */
  name: string;
  folder: string;
  /** Null until the run has finished. */
  summary: Summary | null;
  metrics: LogTable;
  evals: LogTable;
  sft: LogTable;
  /** The first evaluation came before SFT, so two may be at step 0. */
  hasBaseline: boolean;
  diagnosis: Diagnosis;
  /** The replies of the newest step. */
  lastReplies: SampleRecord[];
}

/** How far from its end `samples.jsonl` is searched, each time further. */
const TAIL_BYTES = [2 ** 20, 2 ** 23, 2 ** 26];

export function readRun(folder: string, name: string): RunData {
  const record = readRecord(folder);
  // Not `isFinished`, since a copy of a run may have been made without its weights.
  const summary = existsSync(join(folder, SUMMARY))
    ? readSummary(folder)
    : null;
  const [metrics, evals, sft] = [
    new LogTable(),
    new LogTable(),
    new LogTable(),
  ];
  const evaluations = [...new LogReader(folder, "evals")];
  for (const line of evaluations) evals.add(line);
  for (const line of new LogReader(folder, "sft")) sft.add(line);

  function* steps(): Generator<StepMetrics> {
    let elapsedSeconds = 0;
    for (const line of new LogReader(folder, "metrics")) {
      elapsedSeconds += line.seconds ?? 0;
      metrics.add(Object.assign(line, { elapsedSeconds }));
      yield line;
    }
  }
  const lines = steps();
  const diagnosis =
    summary?.diagnosis ?? diagnose(record.job, lines, evaluations);
  // The table is filled as they are read, if the diagnosis has not read them.
  for (const _ of lines);
  return {
    ...record,
    name,
    folder,
    summary,
    metrics,
    evals,
    sft,
    hasBaseline:
      record.job.sft !== null &&
      evaluations[0]?.step === 0 &&
      !evaluations[0].sftSteps,
    diagnosis,
    lastReplies: lastReplies(join(folder, logName("samples"))),
  };
}

function lastReplies(file: string): SampleRecord[] {
  if (!existsSync(file)) return [];
  const { size } = statSync(file);
  let replies: SampleRecord[] = [];
  for (const bytes of TAIL_BYTES) {
    const start = Math.max(0, size - bytes);
    const lines = readRange(file, start, size - start)
      .toString()
      .split("\n");
    const all = lines.flatMap(trainingReply);
    replies = all.filter(({ step }) => step === all.at(-1)?.step);
    if (start === 0 || replies.length < all.length) break;
  }
  return replies;
}

/** A line may be damaged, and those at both ends of what was read may be parts. */
function trainingReply(line: string): SampleRecord[] {
  const sample = sampleSchema.safeParse(jsonIn(line)).data;
  return sample?.split === "train" ? [sample as SampleRecord] : [];
}
