/** The options of the rewards that a user brings: a file, an endpoint or a judge. */

import { z } from "zod";
import { count, text } from "./forms.ts";
import { common, deadline, name, options, weight } from "./reward-types.ts";
import { server } from "./servers.ts";

const concurrency = count.max(256).default(16).describe("Requests at once.");

export const OWN_REWARDS = [
  z.strictObject({
    type: z.literal("module").describe("A TypeScript or JavaScript function."),
    path: text.describe("The function's file."),
    function: text.optional().describe("The function's name."),
    options,
    name,
    weight,
    timeoutSeconds: deadline(10),
  }),
  z.strictObject({
    type: z.literal("python").describe("A Python function, as TRL calls it."),
    path: text.describe("The function's file."),
    function: text.optional().describe("The function's name."),
    conversational: z
      .boolean()
      .optional()
      .describe("Gives it messages, not text. The default follows the data."),
    name,
    weight,
    timeoutSeconds: deadline(60),
  }),
  z.strictObject({
    ...common("http", "An endpoint that scores a group."),
    server: server.describe("A URL, or a name in the servers file."),
    options,
    concurrency,
    timeoutSeconds: deadline(60),
  }),
  z.strictObject({
    ...common("judge", "A model's mark for the reply, from 0 to 1."),
    server: server.describe("A URL, or a name in the servers file."),
    model: text.describe("The judge's name on its server."),
    rubric: text
      .default("The reply is correct, complete and clear.")
      .describe("What earns the top mark."),
    scale: count.max(100).default(10).describe("The top mark."),
    temperature: z
      .number()
      .min(0)
      .nullable()
      .default(0)
      .describe("The judge's. Null leaves it to the server."),
    maxTokens: count.default(1024).describe("For the judge's answer."),
    concurrency,
    timeoutSeconds: deadline(60),
  }),
] as const;
