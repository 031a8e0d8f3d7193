/**
 * `cohort train --ui`: trains as a cluster's learner would, for as long as the page
 * leaves the job's state at running.
 */

import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../lib/abortable.ts";
import { CohortError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import { appendEvent } from "../../lib/store/events.ts";
import type { JobState } from "../../lib/store/history.ts";
import type { RunEvent, Watch } from "../../lib/telemetry/events.ts";
import type { Summary } from "../../lib/telemetry/metrics.ts";
import type { TrainOptions } from "../library.ts";
import { folderFor, trainJob } from "../local/train.ts";
import type { LocalRuns } from "./runs.ts";
import { runsIn, serveRuns, untilStopped } from "./server.ts";
import { OwnWeights } from "./weights.ts";

interface TrainingPage {
  /** In place of `trainJob`. */
  train(
    job: Job,
    source: string,
    options: TrainOptions & Watch,
  ): Promise<Summary>;
  /** Keeps a finished run on show. */
  stay(): Promise<never>;
}

const POLL_MS = 200;

export async function openPage(
  job: Job,
  source: string,
  flags: TrainOptions & { uiPort?: number },
): Promise<TrainingPage> {
  const out = folderFor(job, source, flags);
  const store = runsIn(dirname(out));
  const id = store.runs.addOwn(out, job);
  const weights = new OwnWeights(id);
  const page = await serveRuns(store, {
    port: flags.uiPort,
    portFlag: "--ui-port",
    own: { id, weights: weights.source },
  });
  const url = `${page}#/jobs/${id}`;
  process.stderr.write(`The page is at ${url}\n`);
  return {
    train: (job, source, options) =>
      steered(store.runs, id, options, (watch, again) => {
        const resume = again || options.resume;
        return trainJob(job, source, { ...watch, out, resume, weights });
      }),
    stay(): Promise<never> {
      const stopped = untilStopped();
      process.stderr.write(`The page stays at ${url} until Ctrl-C.\n`);
      return stopped;
    },
  };
}

async function steered(
  runs: LocalRuns,
  id: string,
  watch: Watch,
  train: (watch: Watch, again: boolean) => Promise<Summary>,
): Promise<Summary> {
  const state = (): JobState | undefined => runs.get(id)?.status.state;
  const onEvent = (event: RunEvent): void => {
    watch.onEvent(event);
    record(runs, id, event);
  };
  for (let epoch = 1; ; epoch++) {
    while (state() === "paused") await abortable(sleep(POLL_MS), watch.signal);
    if (state() === "cancelled")
      throw new CohortError("Cancelled from the page.");

    runs.change(id, () => ({
      state: "running",
      learner: "this process",
      epoch,
    }));
    const stop = new AbortController();
    const poll = setInterval(
      () => state() === "running" || stop.abort(),
      POLL_MS,
    );
    const signal = AbortSignal.any([watch.signal, stop.signal]);
    try {
      const summary = await train({ signal, onEvent }, epoch > 1);
      runs.change(id, () => ({ state: "succeeded", learner: null }));
      return summary;
    } catch (error) {
      if (!stop.signal.aborted || error !== stop.signal.reason) throw error;
      runs.change(id, () => ({ learner: null }));
      if (state() === "paused") {
        const message =
          "Paused from the page. Resume it there, or press Ctrl-C.";
        watch.onEvent({ type: "notice", message });
      }
    } finally {
      clearInterval(poll);
    }
  }
}

/** The page is only a view, so a full scratch folder must not stop the training. */
function record(runs: LocalRuns, id: string, event: RunEvent): void {
  if (event.type === "progress") return;
  try {
    const sequence = runs.get(id)?.status.sequence ?? 1;
    appendEvent(runs.historyFolder(id), sequence, event);
  } catch {}
}
