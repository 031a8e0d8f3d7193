/** A teacher behind an OpenAI-compatible `/completions` route. */

import type OpenAI from "openai";
import { z } from "zod";
import { CohortError, messageOf } from "../../lib/errors.ts";
import { callServer } from "../../lib/rewards/remote/call.ts";
import { openAiClient } from "../../lib/servers/openai.ts";
import type { Server } from "../../lib/servers/registry.ts";
import type { SearchOptions } from "./options.ts";
import { BODY_ENDS, bodyOf, type Teacher } from "./teacher.ts";
import type { Proposal } from "./tree.ts";

/** llama.cpp lists log-probs under `content`, and the others as OpenAI does. */
const choice = z.object({
  text: z.string(),
  // vLLM answers a request that it has cut short with `abort`, and status 200.
  finish_reason: z.enum(["stop", "length"]),
  logprobs: z
    .object({
      token_logprobs: z.array(z.number()).optional(),
      content: z.array(z.object({ logprob: z.number() })).optional(),
    })
    .nullish(),
});

/** A server would otherwise take these from the model's own settings. */
const UNFILTERED = { min_p: 0, top_k: -1, repetition_penalty: 1 };

export async function serverTeacher(
  server: Server,
  model: string,
  { temperature, topP, maxTokens, requestSeconds }: SearchOptions,
): Promise<Teacher> {
  const client = await openAiClient(server);
  const fault = (cause: string): CohortError =>
    new CohortError(`the teacher ${model}: ${cause}`);

  async function ask(
    signal: AbortSignal,
    request: Omit<OpenAI.CompletionCreateParamsNonStreaming, "model">,
  ): Promise<z.output<typeof choice>> {
    const body = { model, ...UNFILTERED, ...request };
    const answer = await callServer(
      server,
      requestSeconds,
      [signal],
      (signal) => client.completions.create(body, { signal }),
    ).catch((error) => {
      // The search's own timeoutSeconds is a program's.
      throw fault(messageOf(error).replace("timeoutSeconds", "requestSeconds"));
    });
    const { data } = choice.safeParse(answer?.choices?.[0]);
    if (!data) throw fault("its answer holds no whole completion.");
    return data;
  }

  return {
    async propose({ prompt }, prefix, signal): Promise<Proposal> {
      const { text, finish_reason, logprobs } = await ask(signal, {
        prompt: prompt + prefix,
        max_tokens: 1,
        temperature: 0,
        top_p: 1,
        logprobs: 1,
      });
      const logprob =
        logprobs?.token_logprobs?.[0] ?? logprobs?.content?.[0]?.logprob;
      if (logprob === undefined) throw fault("it gave no log-probs.");
      const probability = Math.exp(logprob);
      return { text: finish_reason === "stop" ? null : text, probability };
    },
    async complete({ prompt }, prefix, seed, signal): Promise<string> {
      const { text } = await ask(signal, {
        prompt: prompt + prefix,
        max_tokens: maxTokens,
        temperature,
        top_p: topP,
        stop: BODY_ENDS,
        seed: seed % 2 ** 31,
      });
      return bodyOf(prefix + text);
    },
  };
}
