/**
 * What a job asks of the workers. A rollout's prompt, id and random streams
 * follow from the job's seed and its place in the data order, and nothing else.
 */

import { at, range } from "../../lib/arrays.ts";
import type { Row } from "../../lib/data/dataset.ts";
import { dataOrder } from "../../lib/data/order.ts";
import type { Job } from "../../lib/job/schema.ts";
import { deriveSeed } from "../../lib/random.ts";
import type { Order } from "./dispatcher.ts";
import type { Prompts } from "./prompts.ts";

/** Gives the order for each place. */
export function trainingOrders(
  job: Job,
  prompts: Prompts,
): (place: number) => Order {
  const rowAt = dataOrder(prompts.rows, job.seed);
  return (place) =>
    orderOf(job, prompts, rowAt(place), {
      id: `train-${job.seed}-${sortable(place)}`,
      temperature: job.sampling.temperature,
      seeds: range(job.batch.replies).map((reply) =>
        deriveSeed(job.seed, "reply", place, reply),
      ),
    });
}

/** One greedy reply to the prompt at `index`. */
export function evaluationOrder(
  job: Job,
  prompts: Prompts,
  version: number,
  index: number,
): Order {
  return orderOf(job, prompts, at(prompts.rows, index), {
    id: `eval-${version}-${sortable(index)}`,
    temperature: 0,
    seeds: [0],
  });
}

function orderOf(
  { precision, rewards, sampling: { maxTokens } }: Job,
  { encode, stopIds }: Prompts,
  row: Row,
  { id, ...draw }: { id: string; temperature: number; seeds: number[] },
): Order {
  const request = { promptIds: encode(row), ...draw, maxTokens, stopIds };
  return { id, precision, request, row, rewards };
}

function sortable(place: number): string {
  return String(place).padStart(10, "0");
}
