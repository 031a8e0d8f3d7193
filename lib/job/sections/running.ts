/** How the job is run: its seed, its patience, and its place on a cluster. */

import { z } from "zod";
import { text } from "./forms.ts";

export const runningOptions = {
  seed: z
    .int()
    .min(0)
    .default(0)
    .describe("Seeds the data order, the adapter and sampling."),
  rollouts: z
    .strictObject({
      pool: text
        .max(64)
        .nullable()
        .default(null)
        .describe(
          "The inference servers that sample, by their name in the servers file. Null uses Cohort's engine.",
        ),
      maxStaleness: z
        .int()
        .min(0)
        .max(64)
        .default(0)
        .describe("How many steps sampling may run ahead. 0 is synchronous."),
      maxTries: z
        .int()
        .min(2)
        .max(100)
        .default(4)
        .describe("A prompt whose rollout fails this often is set aside."),
      timeoutSeconds: z
        .number()
        .positive()
        .max(86_400)
        .default(1800)
        .describe("On a cluster, a batch that takes longer has failed a try."),
    })
    .prefault({}),
  name: text
    .max(200)
    .nullable()
    .default(null)
    .describe("A label for a cluster's list of jobs."),
  priority: z
    .int()
    .min(-100)
    .max(100)
    .default(0)
    .describe("On a cluster, a waiting job with a higher one starts first."),
};
