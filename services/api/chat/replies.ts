/** A chat's pieces as OpenAI's chunks, and those as one whole reply. */

import { randomUUID } from "node:crypto";
import type {
  ChatChunk,
  ChatCompletion,
  ChatRequest,
} from "../../../lib/api/chat.ts";
import { at } from "../../../lib/arrays.ts";
import type { Chat } from "../../../lib/chat/processes.ts";
import type { Piece } from "../../../lib/chat/protocol.ts";

type ChunkChoice = ChatChunk["choices"][number];

/** The last has the usage and no choice. It ends early once `going` is false. */
export async function* chunksOf(
  chat: Chat,
  { model, logprobs }: ChatRequest,
  going: () => boolean,
): AsyncGenerator<ChatChunk> {
  const head = {
    id: `chatcmpl-${randomUUID()}`,
    object: "chat.completion.chunk" as const,
    created: Math.floor(Date.now() / 1000),
    model,
    system_fingerprint: chat.step === null ? "base" : `step-${chat.step}`,
  };
  const begun = new Set<number>();
  let sampled = 0;
  while (going()) {
    const pieces = await chat.next();
    if (pieces.length === 0) break;
    for (const { index, text, tokens, end } of pieces) {
      sampled += tokens.length;
      if (!begun.has(index)) yield { ...head, choices: [opening(index)] };
      begun.add(index);
      const choice = {
        index,
        delta: { content: text },
        logprobs: logprobs ? logprobsOf(tokens) : null,
        finish_reason: end,
      };
      yield { ...head, choices: [choice] };
    }
  }
  const usage = {
    prompt_tokens: chat.promptTokens,
    completion_tokens: sampled,
    total_tokens: chat.promptTokens + sampled,
  };
  yield { ...head, choices: [], usage };
}

export async function joined(
  chunks: AsyncIterable<ChatChunk>,
): Promise<ChatCompletion> {
  const parts: ChunkChoice[][] = [];
  for await (const { choices, usage, ...head } of chunks) {
    if (usage) {
      const object = "chat.completion";
      return { ...head, object, choices: parts.map(wholeChoice), usage };
    }
    const choice = at(choices, 0);
    parts[choice.index] ??= [];
    at(parts, choice.index).push(choice);
  }
  throw new Error("The chunks ended without their usage.");
}

/** Apart from the first tokens, whose log-probs OpenAI's client would count twice. */
function opening(index: number): ChunkChoice {
  const delta = { role: "assistant" as const, content: "" };
  return { index, delta, logprobs: null, finish_reason: null };
}

function wholeChoice(parts: ChunkChoice[]): ChatCompletion["choices"][number] {
  const { index, logprobs, finish_reason } = at(parts, parts.length - 1);
  const content = parts.map(({ delta }) => delta.content).join("");
  return {
    index,
    message: { role: "assistant", content, refusal: null },
    logprobs: logprobs && {
      content: parts.flatMap((part) => part.logprobs?.content ?? []),
      refusal: null,
    },
    finish_reason: finish_reason ?? "length",
  };
}

function logprobsOf(tokens: Piece["tokens"]): ChunkChoice["logprobs"] {
  const content = tokens.map(({ text, logprob }) => ({
    token: text,
    logprob,
    bytes: text.includes("\uFFFD") ? null : [...Buffer.from(text)],
    top_logprobs: [],
  }));
  return { content, refusal: null };
}
