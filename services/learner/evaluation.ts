/** Greedy evaluation, by the same workers and graders that training uses. */

import { at, range } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { Evaluation } from "../../lib/runs/checkpoints.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import { replyMetrics, sampleRecords } from "../../lib/telemetry/replies.ts";
import { FATAL_STREAK } from "./batches.ts";
import type { Collector } from "./collector.ts";
import { type Settled, withGroups } from "./dispatcher.ts";
import { evaluationOrder } from "./orders.ts";
import type { Prompts } from "./prompts.ts";

/** The most rollouts in the queues at once, however large the held-out set. */
const ROUND = 1024;

/**
 * Evaluates `version`, the newest that has been published, while the collector
 * has nothing else outstanding. Every reply is in `samples`.
 */
export async function evaluate(
  parts: { job: Job; collector: Collector; onEvent: OnEvent },
  prompts: Prompts,
  version: number,
): Promise<Evaluation> {
  const { job, collector, onEvent } = parts;
  const started = performance.now();
  const total = prompts.rows.length;
  const results: Settled[] = [];
  for (const done of range(total)) {
    if (collector.outstanding === 0) {
      collector.request(
        range(Math.min(ROUND, total - done)).map((offset) =>
          evaluationOrder(job, prompts, version, done + offset),
        ),
      );
    }
    const task = "Evaluating";
    onEvent({ type: "progress", task, done, total, unit: "prompts" });
    results.push(await collector.next(0));
    if (results.length === FATAL_STREAK && !results.some(({ group }) => group))
      break;
  }
  collector.requireSomeReward();

  const graded = withGroups(results);
  if (graded.length === 0) {
    const { order, error } = at(results, 0);
    throw new CohortError(
      `The first held-out prompts all failed every try. One was ${order.row.place}: ${error}`,
    );
  }
  return {
    metrics: {
      step: version,
      prompts: graded.length,
      setAside: total - graded.length,
      ...replyMetrics(graded.map(({ group }) => group)),
      seconds: (performance.now() - started) / 1000,
    },
    samples: graded.flatMap(({ order, group }) =>
      sampleRecords(version, order.row, group, null),
    ),
  };
}
