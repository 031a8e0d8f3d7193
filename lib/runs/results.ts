/** What a run has to show, for those who only read its folder. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { summarySchema } from "../api/measures.ts";
import { InputError } from "../errors.ts";
import type { Summary } from "../telemetry/metrics.ts";
import { newestCheckpoint } from "./checkpoints.ts";
import { RUN_FORMAT } from "./record.ts";
import { readStored } from "./stored.ts";

export const FINAL = "final";
/** The weights with the best evaluation, if the job keeps them. */
export const BEST = "best";
/** Written last, and removed when a finished run is given more steps. */
export const SUMMARY = "summary.json";

/** The event file, if the job logs to TensorBoard. */
export const TENSORBOARD = "tensorboard";

/** In a run from a cluster, its uploaded `data.eval`, with the upload's extension. */
export const HELD_OUT = "held-out";

const storedSummary = summarySchema.loose().extend({
  best: z.object({ step: z.int() }).optional(),
});

export function isFinished(run: string): boolean {
  return existsSync(join(run, SUMMARY)) && existsSync(join(run, FINAL));
}

/** With the paths of today, since the folder may have moved. */
export function readSummary(run: string): Summary {
  const stored = readStored(join(run, SUMMARY), RUN_FORMAT, storedSummary);
  return withPaths(run, stored as unknown as Summary);
}

export function withPaths(
  run: string,
  summary: Omit<Summary, "folder" | "weights">,
): Summary {
  const { best } = summary;
  return {
    ...summary,
    folder: run,
    weights: join(run, FINAL),
    ...(best && { best: { ...best, folder: join(run, BEST) } }),
  };
}

/** The folder of the run's most trained weights: an adapter, or a whole model. */
export function newestWeights(
  run: string,
  notify: (message: string) => void,
): string {
  if (isFinished(run)) return join(run, FINAL);
  const checkpoint = newestCheckpoint(run, (folder, damage) =>
    notify(`${folder} is damaged: ${damage}.`),
  );
  if (checkpoint === null) {
    throw new InputError(
      `${run} has neither finished nor saved a checkpoint, so it has no trained weights yet.`,
    );
  }
  notify(`${run} has not finished. Using ${checkpoint}.`);
  return checkpoint;
}
