/** How vLLM reads a completion request: its limits, and its silent defaults. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { commonFields, parse } from "./completions.ts";
import type { Filters } from "./draw.ts";
import { type Call, isBefore, Refusal } from "./server.ts";
import type { VllmFlags } from "./vllm.ts";

const schema = commonFields.extend({
  model: z.string().nullish(),
  max_tokens: z.int().min(1).nullish(),
  temperature: z.number().min(0).max(2).nullish(),
  top_p: z.number().gt(0).max(1).nullish(),
  top_k: z.int().min(-1).nullish(),
  min_p: z.number().min(0).max(1).nullish(),
  repetition_penalty: z.number().positive().nullish(),
  include_stop_str_in_output: z.boolean().default(false),
  return_tokens_as_token_ids: z.boolean().nullish(),
});

function generationConfig({ model, generationConfig }: VllmFlags) {
  if (generationConfig) return generationConfig;
  const file = join(model, "generation_config.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
}

export function readRequest({ body }: Call, flags: Required<VllmFlags>) {
  const request = parse(schema, body);
  if (isBefore(flags.version, "0.10.2")) request.return_token_ids = false;
  const config = generationConfig(flags);
  const given = (field: string, neutral: number): number =>
    request[field] ?? config[field] ?? neutral;
  const temperature = given("temperature", 1);
  const greedy = temperature === 0;
  const filters: Filters = {
    temperature: greedy ? 0 : Math.max(temperature, 0.01),
    topP: greedy ? 1 : given("top_p", 1),
    topK: greedy ? 0 : given("top_k", 0),
    minP: greedy ? 0 : given("min_p", 0),
    repetitionPenalty: given("repetition_penalty", 1),
  };
  const stop = [request.stop ?? []].flat();
  const refusal = [
    greedy && request.n > 1 && "n must be 1 when using greedy sampling.",
    stop.length > 4 && "stop may hold at most 4 strings.",
    stop.includes("") && "stop cannot contain an empty string.",
    request.logprobs > 20 &&
      `Requested sample logprobs of ${request.logprobs}, which is greater than max allowed: 20`,
    request.stream_options &&
      !request.stream &&
      "Stream options can only be defined when `stream=True`.",
  ].find(Boolean);
  if (refusal) throw new Refusal(400, refusal);
  return { request, filters, stop, asked: request.max_tokens ?? 16 };
}

export function checkLength(prompt: number[], asked: number, limit: number) {
  if (prompt.length + asked <= limit) return;
  throw new Refusal(
    400,
    `This model's maximum context length is ${limit} tokens. However, you requested ${asked} output tokens and your prompt contains ${prompt.length} input tokens.`,
    "BadRequestError",
    asked > limit ? "max_tokens" : "input_tokens",
  );
}
