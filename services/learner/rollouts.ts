/**
 * What a job asks of the workers. A rollout's prompt, id and random streams
 * follow from the job's seed and its place in the data order, and nothing else.
 */

import { at, range } from "../../lib/arrays.ts";
import type { Row } from "../../lib/data/dataset.ts";
import type { Job } from "../../lib/job/schema.ts";
import { deriveSeed, shuffled } from "../../lib/random.ts";
import type { Policy, Rollout } from "../../lib/transport/messages.ts";
import type { Prompts } from "./prompts.ts";

/** The row at each place. Every pass over the rows has its own shuffle. */
export function dataOrder(rows: Row[], seed: number): (place: number) => Row {
  let current = { pass: -1, rows };
  return (place) => {
    const pass = Math.floor(place / rows.length);
    if (pass !== current.pass) {
      current = { pass, rows: shuffled(rows, deriveSeed(seed, "order", pass)) };
    }
    return at(current.rows, place % rows.length);
  };
}

/** Gives the rollouts of the step whose first place is `position`. */
export function trainingRollouts(
  job: Job,
  prompts: Prompts,
): (position: number, policy: Policy) => Rollout[] {
  const rowAt = dataOrder(prompts.rows, job.seed);
  return (position, policy) =>
    range(job.batch.prompts).map((offset) => {
      const place = position + offset;
      const row = rowAt(place);
      const seeds = range(job.batch.replies).map((reply) =>
        deriveSeed(job.seed, "reply", place, reply),
      );
      return {
        id: `train-${job.seed}-${sortable(place)}`,
        policy,
        request: {
          promptIds: prompts.encode(row),
          seeds,
          temperature: job.sampling.temperature,
          maxTokens: job.sampling.maxTokens,
          stopIds: prompts.stopIds,
        },
        row,
        rewards: job.rewards,
      };
    });
}

/** One greedy reply to each prompt. */
export function evaluationRollouts(
  job: Job,
  prompts: Prompts,
  policy: Policy,
): Rollout[] {
  return prompts.rows.map((row, index) => ({
    id: `eval-${policy.version}-${sortable(index)}`,
    policy,
    request: {
      promptIds: prompts.encode(row),
      seeds: [0],
      temperature: 0,
      maxTokens: job.sampling.maxTokens,
      stopIds: prompts.stopIds,
    },
    row,
    rewards: job.rewards,
  }));
}

function sortable(place: number): string {
  return String(place).padStart(10, "0");
}
