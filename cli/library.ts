/** `train`, as the package exports it. Its code loads at the first call. */

import type { JobInput } from "../lib/job/schema.ts";
import type { RunEvent } from "../lib/telemetry/events.ts";
import type { Summary } from "../lib/telemetry/metrics.ts";

export interface TrainOptions {
  /** The run folder. The default is `runs/NAME-TIMESTAMP`. */
  out?: string;
  /** Go on with the run in `out`, or else with the job's latest in `runs/`. */
  resume?: boolean;
  /** Aborting saves the last completed step; `train` rejects with the reason. */
  signal?: AbortSignal;
  /** By default, notices and findings become process warnings. */
  onEvent?: (event: RunEvent) => void;
}

/**
 * Trains `job`: a job file's path, a recipe's name, or a job as an object, whose
 * relative paths start from the working directory.
 */
export async function train(
  job: string | JobInput,
  options: TrainOptions = {},
): Promise<Summary> {
  const [{ loadJob, resolveJob }, { trainJob }] = await Promise.all([
    import("../lib/job/load.ts"),
    import("./local/train.ts"),
  ]);
  return typeof job === "string"
    ? trainJob(loadJob(job), job, options)
    : trainJob(resolveJob(job, process.cwd()), "job", options);
}
