/** How prompts are written out, and how replies are drawn. */

import { z } from "zod";
import { MAX_TEMPLATE_BYTES } from "../../model/chat-template.ts";
import { evaluation } from "./evaluation.ts";
import { count, orShort, text } from "./forms.ts";

/** Every rollout carries these, so none may be large. */
const MAX_STOPS = 64;
const MAX_STOP_LENGTH = 1000;

const sampling = z.strictObject({
  temperature: z
    .number()
    .positive()
    .default(1)
    .describe("For training. Evaluation has its own."),
  topK: z
    .int()
    .min(0)
    .default(0)
    .describe("Draw from only so many of the likeliest tokens. 0 is off."),
  topP: z
    .number()
    .positive()
    .max(1)
    .default(1)
    .describe("Draw from the fewest tokens that hold this much probability."),
  minP: z
    .number()
    .min(0)
    .max(1)
    .default(0)
    .describe("Leave out tokens under this share of the likeliest's chance."),
  repetitionPenalty: z
    .number()
    .min(0.01)
    .max(100)
    .default(1)
    .describe(
      "Above 1, tokens of the prompt and reply so far are less likely.",
    ),
  maxTokens: count.default(256).describe("A reply is cut off here."),
  stop: orShort<z.ZodArray<typeof text>>(
    (value) => (typeof value === "string" ? [value] : value),
    z.array(text.max(MAX_STOP_LENGTH)).max(MAX_STOPS),
  )
    .default([])
    .describe("Strings that finish a reply. Its text keeps the string."),
  stopIds: z
    .array(z.int().min(0))
    .max(MAX_STOPS)
    .default([])
    .describe("Token ids that finish a reply, besides the model's own."),
  stopAfterJson: z
    .boolean()
    .default(false)
    .describe("A reply is finished once its first JSON object closes."),
  ignoreStop: z
    .boolean()
    .default(false)
    .describe("Sample every reply to `maxTokens`, for benchmarks."),
});

/** What every template is given already. */
const GIVEN = ["messages", "add_generation_prompt"];

export const template = z
  .strictObject({
    text: text
      .max(MAX_TEMPLATE_BYTES)
      .nullable()
      .default(null)
      .describe("A Jinja chat template, in place of the model's."),
    path: text.nullable().default(null).describe("A file that holds one."),
    arguments: z
      .record(z.string(), z.unknown())
      .default({})
      .describe("Variables for the template, such as `enable_thinking`."),
    raw: z
      .boolean()
      .default(false)
      .describe("No template: the model continues the prompt's own text."),
  })
  .superRefine((given, context) => {
    const refuse = (path: string[], message: string): void =>
      context.addIssue({ code: "custom", path, message });
    const sources = (["text", "path", "raw"] as const).filter(
      (key) => given[key],
    );
    if (sources.length > 1) {
      refuse([], `takes only one of ${sources.join(" and ")}.`);
    }
    for (const name of Object.keys(given.arguments)) {
      if (GIVEN.includes(name) || !/^[A-Za-z_]\w*$/.test(name)) {
        refuse(["arguments", name], "cannot name a template's argument.");
      }
    }
  });

export const samplingOptions = {
  sampling: sampling.prefault({}),
  template: template.prefault({}),
  eval: evaluation.prefault({}),
};
