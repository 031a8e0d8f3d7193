/** llama.cpp as a pool. The code that runs it is loaded only by a worker that does. */

import type { Dialect } from "../dialect.ts";
import type { LlamaOptions, LlamaSampler } from "./sampler.ts";

const RELEASE = "Use a llama-server of build b9222 or later.";

export const llamaCpp: Omit<Dialect, "stream" | "tokenize" | "context"> = {
  name: "llama.cpp",
  ranges: { temperature: [0, Infinity], repetitionPenalty: [0, Infinity] },
  penalisedLogprobs: false,
  temperedIfUnfiltered: true,
  advice: {
    model:
      "Set the pool's dtype to float32, and take any --cache-type, --rope or --override-kv flag out of its args.",
    tokenizer: RELEASE,
    context: "Lower sampling.maxTokens or data.maxPromptTokens.",
    ids: RELEASE,
    logprobs: RELEASE,
    meaning:
      "It cannot give them between the temperature and a filter. Set sampling.temperature to 1, or turn off topK, topP, minP and repetitionPenalty.",
    adapters: RELEASE,
    weights: RELEASE,
  },
};

export async function startLlama(options: LlamaOptions): Promise<LlamaSampler> {
  const sampler = await import("./sampler.ts");
  return new sampler.LlamaSampler(options);
}
