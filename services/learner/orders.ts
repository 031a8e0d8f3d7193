/**
 * What a job asks of the workers. A rollout's prompt, id and random streams
 * follow from the job's seed and its place in the data order, and nothing else.
 */

import { remaining } from "../../lib/algorithms/remaining.ts";
import { range } from "../../lib/arrays.ts";
import { dataOrder } from "../../lib/data/order.ts";
import { type Row, rowAt } from "../../lib/data/rows.ts";
import { requestSettings } from "../../lib/engine/requests.ts";
import { rewardsAndEpisodes } from "../../lib/environments/orders.ts";
import type { Job } from "../../lib/job/schema.ts";
import { deriveSeed } from "../../lib/random.ts";
import type { Rollout } from "../../lib/transport/messages.ts";
import type { Prompts } from "./prompts.ts";

/** What a rollout asks for, which is the same each time it is issued. */
export type Order = Omit<
  Rollout,
  "issue" | "policy" | "alone" | "timeoutSeconds"
>;

/** How an evaluation answers each of its prompts. */
export interface Drawing {
  /** Starts the ids of its rollouts. */
  name: string;
  temperature: number;
  replies: number;
}

/** Gives the order for each place. */
export function trainingOrders(
  job: Job,
  prompts: Prompts,
): (place: number) => Order {
  const rowOf = dataOrder(prompts.rows, job.seed, job.data.shuffle);
  const start = { steps: 0, updates: 0, prompts: 0, passes: 0 };
  const { steps } = remaining(job, prompts.rows.length, start);
  return (place) => ({
    id: `train-${job.seed}-${sortable(place)}`,
    ...rewardsAndEpisodes(job, prompts.context, "train", place),
    ...asking(job, prompts, rowOf(place), {
      seeds: seedsOf(job, "reply", place, job.batch.replies),
    }),
    steps,
  });
}

/** Every version draws from the same streams, so less of a change is chance. */
export function evaluationOrder(
  job: Job,
  prompts: Prompts,
  version: number,
  index: number,
  { name, temperature, replies }: Drawing,
): Order {
  return {
    id: `${name}-${version}-${sortable(index)}`,
    ...rewardsAndEpisodes(job, prompts.context, "eval", index),
    ...asking(job, prompts, rowAt(prompts.rows, index), {
      temperature,
      seeds: seedsOf(job, "eval", index, replies),
    }),
  };
}

export function showcaseOrder(
  job: Job,
  prompts: Prompts,
  row: Row,
  index: number,
): Order {
  const seeds = seedsOf(job, "showcase", index, 1);
  const maxTokens = Math.min(
    job.eval.showcase.maxTokens ?? Infinity,
    prompts.maxTokens,
  );
  return {
    id: `showcase-${sortable(index)}`,
    rewards: [],
    ...asking(job, prompts, row, { seeds, maxTokens }),
  };
}

function asking(
  { model, precision, sampling, steps }: Job,
  { encode, stopIds, maxTokens }: Prompts,
  row: Row,
  own: { seeds: number[]; temperature?: number; maxTokens?: number },
): Omit<Order, "id" | "rewards"> {
  const settings = requestSettings({ ...sampling, maxTokens }, stopIds);
  const request = {
    promptIds: encode(row, own.maxTokens),
    ...settings,
    ...own,
  };
  const { quantize } = model;
  return { precision, quantize, request, row, steps: steps ?? undefined };
}

function seedsOf(
  { seed }: Job,
  purpose: string,
  place: number,
  replies: number,
): number[] {
  return range(replies).map((reply) => deriveSeed(seed, purpose, place, reply));
}

function sortable(place: number): string {
  return String(place).padStart(10, "0");
}
