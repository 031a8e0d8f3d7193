/** `--probe`: samples and grades a job's first groups, and trains on none of them. */

import { diagnose } from "../../lib/diagnosis/diagnose.ts";
import type { Finding } from "../../lib/diagnosis/findings.ts";
import { InputError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { Watch } from "../../lib/telemetry/events.ts";
import type {
  GroupMetrics,
  ReplyMetrics,
  SampleRecord,
} from "../../lib/telemetry/metrics.ts";
import { replyMetrics, sampleRecords } from "../../lib/telemetry/replies.ts";
import {
  type Place,
  trainedPlaces,
  trainingBatches,
} from "../../services/learner/batches.ts";
import { givenAdapter } from "../../services/learner/given-adapter.ts";
import { inputsFor } from "../../services/learner/inputs.ts";
import { withLine } from "../../services/learner/line.ts";
import { groupMetrics } from "../../services/learner/step-metrics.ts";
import { withServices } from "./services.ts";

/** The fewest that show, if all are flat, that over 70% of all groups are. */
export const PROBE_GROUPS = 16;

export interface Probe {
  /** Some group would give a gradient. */
  signal: boolean;
  /** How many would. */
  teachingGroups: number;
  metrics: ReplyMetrics & Omit<GroupMetrics, "advantages">;
  findings: Finding[];
  /** The best and the worst reply of one group, which teaches if any does. */
  example: { best: SampleRecord; worst: SampleRecord } | null;
}

export async function probe(
  job: Job,
  folder: string,
  groups: number,
  watch: Watch,
): Promise<Probe> {
  if (job.steps === 0) {
    throw new InputError("--probe has nothing to sample: steps is 0.");
  }
  // A pool may be at another job's service, and a probe should not claim it.
  const rollouts = { ...job.rollouts, pool: null, maxStaleness: 0 };
  const places = await firstGroups({ ...job, rollouts }, folder, groups, watch);
  const graded = trainedPlaces(places);
  const teaching = graded.filter(
    ({ flat, group }) =>
      flat === null &&
      group.replies.some(({ finished }) => finished || !job.loss.maskCutOff),
  );
  const { advantages: _, ...ofGroups } = groupMetrics(places, [], 0);
  const metrics = {
    ...replyMetrics(graded.map(({ group }) => group)),
    ...ofGroups,
  };
  const [shown] = [...teaching, ...graded];
  const ranked = (
    shown ? sampleRecords(1, shown.order.row, shown.group, null) : []
  )
    .map((sample) => ({ ...sample, split: "train" as const }))
    .sort((a, b) => (b.reward ?? -Infinity) - (a.reward ?? -Infinity) || 0);
  const [best, worst] = [ranked[0], ranked.at(-1)];
  return {
    signal: teaching.length > 0,
    teachingGroups: teaching.length,
    metrics,
    findings: diagnose(job, [{ step: 1, ...metrics }]).findings,
    example: best && worst ? { best, worst } : null,
  };
}

/** The prompts and seeds are those that training would begin with. */
async function firstGroups(
  job: Job,
  folder: string,
  count: number,
  watch: Watch,
): Promise<Place[]> {
  // The dry run has just given every notice about the job's inputs.
  let sampling = false;
  const onEvent: Watch["onEvent"] = (event) => {
    if (sampling || event.type !== "notice") watch.onEvent(event);
  };
  const quiet = { ...watch, onEvent };
  const inputs = await inputsFor(job, { folder, record: null }, quiet);
  const adapter = job.lora && givenAdapter(job.lora, inputs.model.architecture);
  const { memoryGigabytes: _, ...plan } = job.engine;
  return withServices(inputs, plan, quiet, (services) =>
    withLine(services, { job: "local", epoch: 1 }, async (line) => {
      await line.publish(0, adapter);
      sampling = true;
      const prompts = services.prompts.train;
      const once = {
        ...job,
        sampling: { ...job.sampling, maxTokens: prompts.maxTokens },
        batch: { ...job.batch, prompts: count, refills: 0 },
      };
      const left = { steps: 1, updates: Infinity, prompts: Infinity };
      const batchAfter = trainingBatches(
        once,
        prompts,
        line.collector,
        (event) =>
          onEvent(
            event.type === "progress" ? { ...event, task: "Probing" } : event,
          ),
      );
      return batchAfter({ position: 0, setAside: [] }, left);
    }),
  );
}
