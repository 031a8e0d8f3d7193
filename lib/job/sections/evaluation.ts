/** When and how the held-out prompts are evaluated, and what follows from it. */

import { z } from "zod";
import { count, orShort, text } from "./forms.ts";
import { interval } from "./interval.ts";

const MAX_REPLIES = 1024;

const earlyStop = z.strictObject({
  patience: count
    .nullable()
    .default(null)
    .describe("Stop after so many evaluations in a row without a gain."),
  minGain: z
    .number()
    .min(0)
    .default(0)
    .describe("A gain is a rise of more than this, since the last gain."),
  target: z
    .number()
    .nullable()
    .default(null)
    .describe("Stop once `eval.metric` reaches this."),
});

const showcase = z.strictObject({
  prompts: z.array(text).max(64).default([]).describe("Each a user's message."),
  maxTokens: count
    .nullable()
    .default(null)
    .describe("A lower cap on their replies than `sampling.maxTokens`."),
});

export const evaluation = z
  .strictObject({
    limit: count
      .nullable()
      .default(null)
      .describe("Evaluate only the first so many rows. Null takes all."),
    every: interval
      .nullable()
      .default(null)
      .describe("How often to evaluate, besides at the start and the end."),
    replies: count.max(MAX_REPLIES).default(1).describe("To each prompt."),
    temperature: z
      .number()
      .min(0)
      .nullable()
      .default(null)
      .describe("0 is greedy. Null is 0 for one reply, else as in training."),
    passAt: orShort<z.ZodArray<typeof count>, number>(
      (value) => (typeof value === "number" ? [value] : value),
      z.array(count).max(64),
    )
      .default([])
      .describe("Each k of pass@k. None gives the powers of 2, and `replies`."),
    greedyRows: count
      .nullable()
      .default(null)
      .describe("Also measure greedy accuracy, on the first so many rows."),
    metric: z
      .string()
      .regex(
        /^(accuracy|reward|majority|overHalf|allRight|greedy|pass@[1-9]\d*)$/,
        "must be accuracy, reward, majority, overHalf, allRight, greedy or pass@K",
      )
      .default("accuracy")
      .describe("What picks the best checkpoint, and decides an early stop."),
    earlyStop: earlyStop
      .nullable()
      .default(null)
      .describe("Ends the job when `eval.metric` stalls or is high enough."),
    showcase: showcase
      .prefault({})
      .describe("Prompts that the final weights answer, for the summary."),
  })
  .superRefine((given, context) => {
    const { replies, metric, earlyStop } = given;
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: "custom", path: [key], message });
    const tooMany = (k: number): string =>
      `asks for pass@${k}, which needs eval.replies of at least ${k}, not ${replies}.`;

    for (const k of given.passAt) if (k > replies) refuse("passAt", tooMany(k));
    const k = passOf(metric);
    if (k !== null && k > replies) refuse("metric", tooMany(k));
    if (metric === "greedy" && given.greedyRows === null) {
      refuse(
        "metric",
        "is greedy, which needs a number of rows in eval.greedyRows.",
      );
    }
    if (given.temperature === 0 && replies > 1) {
      refuse("replies", "must be 1 at temperature 0, where all are the same.");
    }
    if (!earlyStop) return;
    if (earlyStop.patience === null && earlyStop.target === null) {
      refuse("earlyStop", "needs a patience or a target.");
    }
    if (given.every === null) {
      refuse("earlyStop", "needs evaluations during the run: set eval.every.");
    }
  });

/** The k of a metric that is named `pass@k`. */
export function passOf(metric: string): number | null {
  return metric.startsWith("pass@") ? Number(metric.slice(5)) : null;
}
