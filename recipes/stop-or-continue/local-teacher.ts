/** A teacher in an engine of its own, on the worker's machine. */

import { at } from "../../lib/arrays.ts";
import type { SampleRequest } from "../../lib/engine/engine.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { CohortError } from "../../lib/errors.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { locateModel } from "../../lib/model/locate.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { Slots } from "../../lib/slots.ts";
import type { SearchOptions } from "./options.ts";
import { BODY_ENDS, bodyOf, type Teacher } from "./teacher.ts";
import type { Proposal } from "./tree.ts";

/** Room for a problem and a prefix, beside the completion. */
const PROMPT_TOKENS = 2048;

export async function localTeacher(
  model: string,
  { temperature, topP, maxTokens }: SearchOptions,
): Promise<Teacher> {
  const { folder } = await locateModel(model);
  const tokenizer = loadTokenizer(folder);
  const { stopIds, decode } = tokenizer;
  const { context: native } = readArchitecture(folder);
  const context = Math.min(native, PROMPT_TOKENS + maxTokens);
  const engine = await startEngine({
    folder,
    precision: "bf16",
    longestSequence: context,
    plan: { cacheTokens: context },
  });
  const turn = new Slots(1);

  /** One at a time, since only a call that is made alone is repeatable. */
  async function continuation(
    text: string,
    settings: Omit<SampleRequest, "promptIds" | "stopIds">,
    signal: AbortSignal,
  ): Promise<{ text: string; logprobs: number[]; finished: boolean }> {
    const promptIds = tokenizer.encodeRaw(text);
    const room = Math.min(settings.maxTokens, context - promptIds.length);
    if (room < 1) {
      throw new CohortError(
        `the problem has ${promptIds.length} tokens, but the teacher ${model} takes ${context}.`,
      );
    }
    const request = { ...settings, promptIds, stopIds, maxTokens: room };
    const sampling = turn.use(() => {
      signal.throwIfAborted();
      return engine.sample(null, [request]);
    });
    const { ids, ...sample } = at(at(await sampling, 0), 0);
    // Some decoders drop the space before a text's first word.
    const whole = decode(promptIds.concat(ids));
    return { ...sample, text: whole.slice(decode(promptIds).length) };
  }

  return {
    async propose({ prompt }, prefix, signal): Promise<Proposal> {
      const { text, logprobs, finished } = await continuation(
        prompt + prefix,
        { seeds: [0], temperature: 0, maxTokens: 1 },
        signal,
      );
      const probability = Math.exp(at(logprobs, 0));
      return { text: finished ? null : text, probability };
    },
    async complete({ prompt }, prefix, seed, signal): Promise<string> {
      const { text } = await continuation(
        prompt + prefix,
        { seeds: [seed], temperature, topP, maxTokens, stop: BODY_ENDS },
        signal,
      );
      return bodyOf(prefix + text);
    },
    close: () => engine.close(),
  };
}
