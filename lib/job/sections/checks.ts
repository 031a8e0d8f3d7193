/** Replies whose rewards are known, which test a job's rewards before it trains. */

import { z } from "zod";
import { text } from "./forms.ts";

export const RELATIONS = [
  "equals",
  "above",
  "atLeast",
  "below",
  "atMost",
] as const;

const bound = z.union([z.number(), text]).optional();

const check = z.strictObject({
  name: text.max(100).describe("What the reply stands for."),
  reply: z.string().max(20_000).describe("The reply, taken as finished."),
  prompt: z.string().max(20_000).default("").describe("The user's message."),
  gold: z
    .union([z.string(), z.number()])
    .nullable()
    .default(null)
    .describe("The right answer."),
  row: z
    .record(z.string(), z.unknown())
    .default({})
    .describe("The columns that the rewards read."),
  equals: bound.describe("Its reward is this number, or the named check's."),
  above: bound.describe("Its reward is more than this."),
  atLeast: bound.describe("Its reward is no less than this."),
  below: bound.describe("Its reward is less than this."),
  atMost: bound.describe("Its reward is no more than this."),
});

export type RewardCheck = z.output<typeof check>;

export const checkOptions = {
  rewardChecks: z
    .array(check)
    .max(64)
    .superRefine((checks, context) => {
      const names = checks.map(({ name }) => name);
      const fault = (path: PropertyKey[], message: string): void =>
        context.addIssue({ code: "custom", path, message });
      for (const [index, check] of checks.entries()) {
        if (names.indexOf(check.name) !== index) {
          fault([index], `is a second check named "${check.name}".`);
        }
        for (const relation of RELATIONS) {
          const other = check[relation];
          if (typeof other !== "string" || names.includes(other)) continue;
          fault(
            [index, relation],
            `must be a number or the name of a check (${names.join(", ")}).`,
          );
        }
      }
    })
    .default([])
    .describe("Scored first, with no model. One that fails stops the job."),
};
