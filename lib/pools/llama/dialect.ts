/** How llama-server is asked for replies. It passes over what it does not know. */

import { z } from "zod";
import { NO_FILTERS } from "../../engine/requests.ts";
import { type Connection, ServerError } from "../connection.ts";
import type { Draw, Token } from "../dialect.ts";
import { spelling } from "./vocabulary.ts";

const PATH = "/v1/completions";

const token = z.object({
  id: z.int().nonnegative(),
  logprob: z.number().nullish(),
  prob: z.number().nullish(),
});

const chunk = z.object({
  choices: z.array(
    z.object({
      index: z.int().nonnegative(),
      text: z.string(),
      logprobs: z.object({ content: z.array(token) }).nullish(),
    }),
  ),
});

type LlamaRequest = Record<string, unknown> & { post_sampling_probs: boolean };

/** The prompt is computed once, and reply i is drawn with `seed + i`. */
export function llamaRequest(
  draw: Draw,
  replies: number,
  adapted: boolean,
): LlamaRequest {
  const { promptIds, temperature, maxTokens } = draw;
  const stage = (name: string, filter: keyof typeof NO_FILTERS): string[] =>
    draw[filter] === NO_FILTERS[filter] ? [] : [name];
  // In transformers' order. A stage that is not named does not run.
  const samplers = [
    ...stage("penalties", "repetitionPenalty"),
    "temperature",
    ...stage("top_k", "topK"),
    ...stage("top_p", "topP"),
    ...stage("min_p", "minP"),
  ];
  return {
    prompt: promptIds,
    n: replies,
    seed: draw.seed,
    max_tokens: maxTokens,
    stop: draw.stopIds.map(spelling),
    samplers,
    temperature,
    top_k: draw.topK,
    top_p: draw.topP,
    min_p: draw.minP,
    repeat_penalty: draw.repetitionPenalty,
    repeat_last_n: promptIds.length + maxTokens,
    presence_penalty: 0,
    frequency_penalty: 0,
    dynatemp_range: 0,
    mirostat: 0,
    // At 0 it gives none.
    logprobs: 1,
    // They come after all stages or before all: never between temperature and filter.
    post_sampling_probs: samplers.length === 1 && ![0, 1].includes(temperature),
    // A process has one set of weights for life, so its cache is never stale.
    cache_prompt: true,
    lora: adapted ? [{ id: 0, scale: 1 }] : [],
  };
}

/** Each token as it is drawn, with the index of its reply. */
export async function* streamTokens(
  server: Connection,
  request: LlamaRequest,
  signal: AbortSignal,
): AsyncIterable<[reply: number, token: Token]> {
  for await (const event of server.stream(PATH, request, signal)) {
    const { choices } = server.read(PATH, chunk, event);
    for (const { index, text, logprobs } of choices) {
      const tokens = logprobs?.content ?? [];
      // A stop has no text. Any other token that went unreported would have.
      if (
        !tokens
          .map(({ id }) => spelling(id))
          .join("")
          .startsWith(text)
      ) {
        throw new ServerError("refusal", "it gave a token without its id");
      }
      for (const { id, prob, logprob } of tokens) {
        // Each meaning has its own field, so one is never taken for the other.
        const value = request.post_sampling_probs
          ? Math.log(prob ?? NaN)
          : (logprob ?? NaN);
        if (!Number.isFinite(value)) {
          throw new ServerError(
            "refusal",
            "it gave a token no log-prob of the kind asked for",
          );
        }
        yield [index, { id, logprob: value }];
      }
    }
  }
}
