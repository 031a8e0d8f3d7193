/** The part of OpenAI's chat API that Cohort answers, under OpenAI's names. */

import { z } from "zod";
import type { Problem } from "./problems.ts";

const text = z.union(
  [
    z.string(),
    z.array(z.object({ type: z.literal("text"), text: z.string() })),
  ],
  "must be text, or a list of text parts",
);

const messageSchema = z.object({
  role: z.enum(["system", "developer", "user", "assistant"]),
  content: text,
});

const stop = z.string().min(1).max(1000);
const tokens = z.int().positive().nullish();
const unsupported = "this is not supported";
const zero = z.literal(0, unsupported).nullish();

export const chatRequestSchema = z.strictObject({
  model: z
    .string()
    .describe(
      "A job's id for its latest weights, or that with `:base` or `:best`.",
    ),
  messages: z.array(messageSchema).min(1),
  max_completion_tokens: tokens.describe(
    "The default is the job's `sampling.maxTokens`.",
  ),
  max_tokens: tokens.describe("The older name of the same."),
  temperature: z.number().min(0).max(2).nullish(),
  top_p: z.number().positive().max(1).nullish(),
  top_k: z.int().min(0).max(1e6).nullish(),
  min_p: z.number().min(0).max(1).nullish(),
  repetition_penalty: z.number().min(0.01).max(100).nullish(),
  n: z.int().min(1).max(8).nullish(),
  seed: z.int().nullish(),
  stop: z.union([stop, z.array(stop).max(16)]).nullish(),
  logprobs: z.boolean().nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  // Clients send these at values that change nothing. Any other is refused.
  frequency_penalty: zero,
  presence_penalty: zero,
  top_logprobs: zero,
  logit_bias: z.strictObject({}).nullish(),
  tools: z.array(z.unknown()).max(0, unsupported).nullish(),
  response_format: z.object({ type: z.literal("text", unsupported) }).nullish(),
  store: z.literal(false, unsupported).nullish(),
  user: z.string().nullish(),
});

const logprobsSchema = z
  .object({
    content: z.array(
      z.object({
        token: z.string(),
        logprob: z.number(),
        bytes: z
          .array(z.int())
          .nullable()
          .describe("Null for a token that is part of a character."),
        top_logprobs: z.array(z.unknown()),
      }),
    ),
    refusal: z.null(),
  })
  .nullable();

const finishReason = z.enum(["stop", "length"]);

const usageSchema = z.object({
  prompt_tokens: z.int(),
  completion_tokens: z.int(),
  total_tokens: z.int(),
});

const head = {
  id: z.string(),
  created: z.int(),
  model: z.string(),
  system_fingerprint: z
    .string()
    .describe("The weights that answered: `step-N` or `base`."),
};

export const chatCompletionSchema = z.object({
  ...head,
  object: z.literal("chat.completion"),
  choices: z.array(
    z.object({
      index: z.int(),
      message: z.object({
        role: z.literal("assistant"),
        content: z.string(),
        refusal: z.null(),
      }),
      logprobs: logprobsSchema,
      finish_reason: finishReason,
    }),
  ),
  usage: usageSchema,
});

export const chatChunkSchema = z.object({
  ...head,
  object: z.literal("chat.completion.chunk"),
  choices: z.array(
    z.object({
      index: z.int(),
      delta: z.object({
        role: z.literal("assistant").optional(),
        content: z.string(),
      }),
      logprobs: logprobsSchema,
      finish_reason: finishReason.nullable(),
    }),
  ),
  usage: usageSchema.optional(),
});

export const modelSchema = z.object({
  id: z.string(),
  object: z.literal("model"),
  created: z.int(),
  owned_by: z.string().describe("The team."),
  name: z.string().nullable().describe("The job's."),
});

export const modelListSchema = z.object({
  object: z.literal("list"),
  data: z.array(modelSchema),
});

export const openAiErrorSchema = z.object({
  error: z.object({
    message: z.string(),
    type: z.string(),
    param: z.string().nullable(),
    code: z.string().describe("The `code` of a `Problem`."),
  }),
});

export type ChatRequest = z.output<typeof chatRequestSchema>;
export type ChatCompletion = z.output<typeof chatCompletionSchema>;
export type ChatChunk = z.output<typeof chatChunkSchema>;

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  429: "rate_limit_error",
};

export function openAiError(
  problem: Problem,
): z.output<typeof openAiErrorSchema> {
  const { status, code, detail, errors } = problem;
  const usual = status < 500 ? "invalid_request_error" : "server_error";
  const type = ERROR_TYPES[status] ?? usual;
  const param = errors[0]?.path || null;
  return { error: { message: detail, type, param, code } };
}
