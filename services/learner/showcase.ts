/** A few prompts that the final weights answer, for people to read. Not graded. */

import type { Row } from "../../lib/data/rows.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { ShowcaseAnswer } from "../../lib/telemetry/metrics.ts";
import type { EvaluationParts } from "./evaluation.ts";
import { type Order, showcaseOrder } from "./orders.ts";
import type { Prompts } from "./prompts.ts";

/** Refuses a prompt that does not fit. */
export function showcaseOrders(
  job: Job,
  prompts: Prompts,
): { prompt: string; order: Order }[] {
  const { system } = job.data;
  const opening = system ? [{ role: "system", content: system }] : [];
  return job.eval.showcase.prompts.map((prompt, index) => {
    const row: Row = {
      messages: [...opening, { role: "user", content: prompt }],
      gold: null,
      columns: {},
      place: `eval.showcase, prompt ${index + 1}`,
    };
    return { prompt, order: showcaseOrder(job, prompts, row, index) };
  });
}

/**
 * Refuses a prompt that does not fit at once, and not at the end of the run. The
 * function that it gives asks the newest weights that have been published.
 */
export function prepareShowcase(
  { job, collector }: EvaluationParts,
  prompts: Prompts,
): () => Promise<ShowcaseAnswer[]> {
  const orders = showcaseOrders(job, prompts);
  return async () => {
    const lane = collector.lane();
    lane.request(orders.map(({ order }) => order));
    const answered: ShowcaseAnswer[] = [];
    for (const { prompt } of orders) {
      const { group } = await lane.next(0);
      answered.push({ prompt, reply: group?.replies[0]?.text ?? null });
    }
    return answered;
  };
}
