/** The routes that vLLM and SGLang have in common. */

import { z } from "zod";
import { at } from "../arrays.ts";
import { type Connection, isTrouble, ServerError } from "./connection.ts";
import type { Draw, Token } from "./dialect.ts";

const chunk = z.object({
  model: z.string().nullish(),
  choices: z.array(
    z.object({
      finish_reason: z.string().nullish(),
      token_ids: z.array(z.int().nonnegative()).nullish(),
      logprobs: z
        .object({ token_logprobs: z.array(z.number().nullable()) })
        .nullish(),
    }),
  ),
});

const models = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      parent: z.string().nullish(),
      max_model_len: z.int().nullish(),
    }),
  ),
});

export const weightInfo = z.object({ weight_version: z.string().nullish() });

/** One reply a request: with `n`, neither gives each reply a seed of its own. */
export function completionRequest(draw: Draw): object {
  return {
    prompt: draw.promptIds,
    n: 1,
    seed: draw.seed,
    max_tokens: draw.maxTokens,
    temperature: draw.temperature,
    top_k: draw.topK || -1,
    top_p: draw.topP,
    min_p: draw.minP,
    repetition_penalty: draw.repetitionPenalty,
    presence_penalty: 0,
    frequency_penalty: 0,
    stop_token_ids: draw.stopIds,
    ignore_eos: draw.stopIds.length === 0,
    logprobs: 0,
    return_token_ids: true,
  };
}

interface Expected {
  /** What each event must name as its model. */
  model?: string;
  /** Whether a refusal means that the server lacks the adapter. */
  isMissing(error: ServerError): boolean;
}

export async function* streamCompletion(
  server: Connection,
  request: object,
  expected: Expected,
  signal: AbortSignal,
): AsyncIterable<Token> {
  const path = "/v1/completions";
  try {
    for await (const event of server.stream(path, request, signal)) {
      const { model, choices } = server.read(path, chunk, event);
      if (expected.model !== undefined && model !== expected.model) {
        throw new ServerError("missing", "it answered from other weights");
      }
      yield* choices.flatMap(tokensOf);
    }
  } catch (error) {
    if (isTrouble(error, "refusal") && expected.isMissing(error)) {
      throw new ServerError("missing", error.message, error.status);
    }
    throw error;
  }
}

function tokensOf(choice: z.output<typeof chunk>["choices"][number]): Token[] {
  if (choice.finish_reason === "abort") {
    throw new ServerError("fault", "it aborted the reply");
  }
  const ids = choice.token_ids ?? [];
  const logprobs = choice.logprobs?.token_logprobs ?? [];
  if (ids.length !== logprobs.length || logprobs.includes(null)) {
    const finite = logprobs.filter((value) => value !== null).length;
    throw new ServerError(
      "refusal",
      `it gave ${ids.length} token ids with ${finite} log-probs`,
    );
  }
  return ids.map((id, index) => ({ id, logprob: at(logprobs, index) ?? NaN }));
}

export async function tokenize(
  server: Connection,
  prompt: string,
): Promise<number[]> {
  const body = { prompt, add_special_tokens: false };
  const answer = await server.post("/tokenize", body);
  const schema = z.object({ tokens: z.array(z.int()) });
  return server.read("/tokenize", schema, answer).tokens;
}

export async function context(server: Connection): Promise<number> {
  const { data } = await server.get("/v1/models", models);
  return data.find(({ parent }) => !parent)?.max_model_len ?? Infinity;
}

export async function adapters(server: Connection): Promise<string[]> {
  const { data } = await server.get("/v1/models", models);
  return data.filter(({ parent }) => parent).map(({ id }) => id);
}

/** Null from a server that has no such route. */
export async function weightVersion(
  server: Connection,
  path: string,
): Promise<string | null> {
  return (
    (await server.get(path, weightInfo).catch(orNull))?.weight_version ?? null
  );
}

/** For a route that a server may not have. */
export function orNull(error: unknown): null {
  if (isTrouble(error, "refusal") && error.status === 404) return null;
  throw error;
}
