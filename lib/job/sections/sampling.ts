/** How replies are drawn, for training and for evaluation. */

import { z } from "zod";
import { count } from "./forms.ts";

export const samplingOptions = {
  sampling: z
    .strictObject({
      temperature: z
        .number()
        .positive()
        .default(1)
        .describe("For training. Evaluation is greedy."),
      maxTokens: count.default(256).describe("A reply is cut off here."),
      ignoreStop: z
        .boolean()
        .default(false)
        .describe("Sample every reply to `maxTokens`, for benchmarks."),
    })
    .prefault({}),
  eval: z
    .strictObject({
      limit: count
        .nullable()
        .default(null)
        .describe("Evaluate only the first so many rows. Null takes all."),
    })
    .prefault({}),
};
