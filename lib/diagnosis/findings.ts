/** What a diagnosis is made of, in events, in `summary.json` and over the API. */

import { z } from "zod";

/** Causes come before their symptoms. */
export const CODES = [
  "reward-failing",
  "replies-cut-off",
  "gradient-blow-up",
  "kl-blow-up",
  "sampler-mismatch",
  "entropy-collapse",
  "replies-identical",
  "prompts-too-easy",
  "prompts-too-hard",
  "reward-constant",
  "refills-exhausted",
  "held-out-falling",
  "length-growing",
  "reward-falling",
  "reward-stalled",
  "learner-waiting",
  "workers-waiting",
] as const;

/** Worst first. */
export const SEVERITIES = ["critical", "warning", "note"] as const;

const changeSchema = z.object({
  setting: z
    .string()
    .nullable()
    .describe("A job option, or null if the change is not to the job."),
  advice: z.string().describe("A whole sentence, which names the option."),
});

export const findingSchema = z.object({
  code: z.enum(CODES),
  severity: z
    .enum(SEVERITIES)
    .describe("`critical`: training is lost. `note`: it may be as intended."),
  problem: z.string(),
  evidence: z.string(),
  changes: z.array(changeSchema).describe("The likeliest to help first."),
  metrics: z.array(z.string()).describe("The step metrics that show it."),
  since: z.int().describe("The step at which it was found."),
  until: z.int().nullable().describe("The step at which it cleared, or null."),
});

export const diagnosisSchema = z.object({
  step: z.int().describe("The last step that was looked at, or 0."),
  findings: z
    .array(findingSchema)
    .describe("One at most for a code. Those that stand first, worst first."),
});

export type Code = (typeof CODES)[number];
export type Change = z.output<typeof changeSchema>;
export type Finding = z.output<typeof findingSchema>;
export type Diagnosis = z.output<typeof diagnosisSchema>;
