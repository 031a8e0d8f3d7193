/** Greedy evaluation, by the same workers and graders that training uses. */

import { at } from "../../lib/arrays.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { Evaluation } from "../../lib/runs/checkpoints.ts";
import { replyMetrics, sampleRecords } from "../../lib/telemetry/replies.ts";
import type { Policy } from "../../lib/transport/messages.ts";
import type { Collector } from "./collector.ts";
import type { Prompts } from "./prompts.ts";
import { evaluationRollouts } from "./rollouts.ts";

/** The policy must have been published. Every reply is in `samples`. */
export async function evaluate(
  collector: Collector,
  job: Job,
  prompts: Prompts,
  policy: Policy,
): Promise<Evaluation> {
  const started = performance.now();
  const rollouts = evaluationRollouts(job, prompts, policy);
  const groups = await collector.collect(rollouts, "Evaluating");
  return {
    metrics: {
      step: policy.version,
      prompts: groups.length,
      ...replyMetrics(groups),
      seconds: (performance.now() - started) / 1000,
    },
    samples: groups.flatMap((group, index) =>
      sampleRecords(policy.version, at(rollouts, index).row, group, null),
    ),
  };
}
