/** Trains a job in this process. `cohort train` and the library both come here. */

import { basename, parse, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../lib/errors.ts";
import { recipeNames } from "../../lib/job/recipes.ts";
import type { Job } from "../../lib/job/schema.ts";
import {
  catchUpLoggers,
  checkLoggers,
  withLoggers,
} from "../../lib/loggers/loggers.ts";
import { type Claim, claimFolder } from "../../lib/runs/claim.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { latestRunFolder, newRunFolder } from "../../lib/runs/naming.ts";
import { goesFurther } from "../../lib/runs/record.ts";
import { isFinished, readSummary } from "../../lib/runs/results.ts";
import { RunWriter } from "../../lib/runs/writer.ts";
import { localServers } from "../../lib/servers/registry.ts";
import { requirePlatform } from "../../lib/setup/platform.ts";
import type { RunEvent, Watch } from "../../lib/telemetry/events.ts";
import type { Summary } from "../../lib/telemetry/metrics.ts";
import type { MemoryWeights } from "../../lib/transport/weights.ts";
import { givenAdapter } from "../../services/learner/given-adapter.ts";
import { inputsFor } from "../../services/learner/inputs.ts";
import { runLearner } from "../../services/learner/learner.ts";
import { pinnedBy } from "../../services/learner/set-up.ts";
import type { TrainOptions } from "../library.ts";
import { withServices } from "./services.ts";

/** `source` is the job's file or recipe, which a new run folder is named for. */
export async function trainJob(
  job: Job,
  source: string,
  options: TrainOptions & { weights?: MemoryWeights },
): Promise<Summary> {
  requirePlatform();
  const { weights, resume = false, onEvent = warnOfNotices } = options;
  const signal = options.signal ?? new AbortController().signal;
  const claim = claimFolder(folderFor(job, source, options), job, resume);
  try {
    if (resume && !claim.record) {
      const message = `There is no run to resume, so one starts in ${claim.folder}.`;
      onEvent({ type: "notice", message });
    }
    const watch = { signal, onEvent, weights };
    return await trainIn(claim, job, watch);
  } finally {
    claim.release();
  }
}

export function folderFor(
  job: Job,
  source: string,
  { out, resume }: TrainOptions,
): string {
  if (out === "") throw new InputError("--out needs a folder's name.");
  if (out !== undefined) return resolve(out);
  const name = recipeNames().includes(source)
    ? source.replace("/", "-")
    : parse(source).name;
  return (resume ? latestRunFolder(name, job) : null) ?? newRunFolder(name);
}

async function trainIn(claim: Claim, job: Job, watch: Watch): Promise<Summary> {
  const { folder, record } = claim;
  const notify = (message: string): void =>
    watch.onEvent({ type: "notice", message });
  const logging = {
    ...watch,
    job,
    servers: localServers(),
    name: basename(folder),
  };
  checkLoggers(job, logging.servers);
  const inputs = await inputsFor(job, claim, watch);
  if (record && !goesFurther(record.job, job) && isFinished(folder)) {
    const limit =
      job.steps !== null
        ? "steps"
        : job.data.passes
          ? "data.passes"
          : "maxUpdates";
    notify(`${folder} has finished. To train it further, raise ${limit}.`);
    if (job.loggers.tensorboard || job.loggers.wandb) {
      const fence = claimEpoch(folder);
      await catchUpLoggers({ ...logging, fence }).finally(() =>
        fence.release(),
      );
    }
    return readSummary(folder);
  }
  // A fault in it should not wait for the engine.
  if (job.lora && !record) givenAdapter(job.lora, inputs.model.architecture);
  const { memoryGigabytes: _, ...chosen } = job.engine;
  const plan = { ...record?.pinned.plan, ...chosen };
  if (record && !isDeepStrictEqual(plan, record.pinned.plan)) {
    notify(
      "The engine's plan has changed, so later steps may round otherwise.",
    );
  }

  return withServices(inputs, plan, watch, async (services) => {
    const pinned = pinnedBy(inputs, services.engine);
    const fence = claimEpoch(folder);
    const run = new RunWriter(fence, { job, pinned });
    try {
      return await withLoggers({ ...logging, fence }, (onEvent) =>
        runLearner({ ...services, jobId: "local", run, onEvent }),
      );
    } catch (error) {
      if (!watch.signal.aborted) run.discardIfEmpty();
      throw error;
    } finally {
      fence.release();
    }
  });
}

function warnOfNotices(event: RunEvent): void {
  if (event.type === "notice") {
    process.emitWarning(event.message, "CohortWarning");
  } else if (event.type === "finding" && event.finding.until === null) {
    const { code, problem, evidence, changes } = event.finding;
    const detail = [evidence, ...changes.map(({ advice }) => advice)].join(
      "\n",
    );
    process.emitWarning(problem, { type: "CohortWarning", code, detail });
  }
}
