/** From the body of a chat request to what the job's process is asked. */

import { randomInt } from "node:crypto";
import type { FastifyRequest } from "fastify";
import { type ChatRequest, chatRequestSchema } from "../../../lib/api/chat.ts";
import { range } from "../../../lib/arrays.ts";
import type { ChatOrder } from "../../../lib/chat/protocol.ts";
import { isMapping } from "../../../lib/data/values.ts";
import { deriveSeed } from "../../../lib/random.ts";
import { plainBodyType } from "../body-type.ts";
import { invalidParameters, Refusal } from "../refusals.ts";

/** Below it a chat is greedy, since logits divided by far less would overflow. */
const COLDEST = 1e-5;

/** JSON, whichever type is named: curl names a form unless it is told otherwise. */
export function readChatRequest(request: FastifyRequest): ChatRequest {
  plainBodyType(request);
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(request.body as Buffer));
  } catch {
    throw new Refusal("malformed-body", "The body is not JSON.");
  }
  if (!isMapping(json)) {
    throw new Refusal("malformed-body", "The body must be a JSON object.");
  }
  const { data, error } = chatRequestSchema.safeParse(json);
  if (error) throw invalidParameters(error);
  return data;
}

export function orderOf(
  body: ChatRequest,
  variant: ChatOrder["variant"],
): ChatOrder {
  const seed = body.seed ?? randomInt(2 ** 47);
  const temperature = body.temperature ?? 1;
  return {
    variant,
    messages: body.messages.map(({ role, content }) => ({
      // No template knows OpenAI's newer name for it.
      role: role === "developer" ? "system" : role,
      content:
        typeof content === "string"
          ? content
          : content.map(({ text }) => text).join("\n"),
    })),
    seeds: range(body.n ?? 1).map((index) => deriveSeed(seed, "chat", index)),
    temperature: temperature < COLDEST ? 0 : temperature,
    filters: {
      topK: body.top_k ?? 0,
      topP: body.top_p ?? 1,
      minP: body.min_p ?? 0,
      repetitionPenalty: body.repetition_penalty ?? 1,
    },
    maxTokens: body.max_completion_tokens ?? body.max_tokens ?? null,
    stop: [body.stop ?? []].flat(),
  };
}
