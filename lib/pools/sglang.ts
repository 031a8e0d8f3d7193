/** SGLang. It takes any `model` for its base, so `lora_path` names the adapter. */

import {
  adapters,
  completionRequest,
  context,
  streamCompletion,
  tokenize,
  weightVersion,
} from "./completions.ts";
import type { Dialect, RemoteDialect } from "./dialect.ts";

const advice: Dialect["advice"] = {
  model:
    "Start it with the job's model as --model-path, its --revision, and no --quantization.",
  tokenizer: "Start it without --tokenizer-path or --skip-tokenizer-init.",
  context: "Raise its --context-length.",
  ids: "It must be SGLang 0.5.17 or later.",
  logprobs: "It must be SGLang 0.5.17 or later.",
  meaning:
    "Start it without SGLANG_RETURN_ORIGINAL_LOGPROB. No setting takes repetitionPenalty out of its log-probs.",
  adapters:
    "Start it with --enable-lora, a --max-lora-rank of at least lora.rank, and --lora-target-modules all.",
  weights: "It must be SGLang 0.5.17 or later, without --admin-api-key.",
};

/** Its scheduler ends a reply this far short of the context. */
const SPARE_TOKENS = 2;

export const sglang: RemoteDialect = {
  name: "SGLang",
  ranges: { temperature: [0, Infinity], repetitionPenalty: [0, 2] },
  penalisedLogprobs: true,
  advice,
  tokenize,
  context: async (server) => (await context(server)) - SPARE_TOKENS,
  adapters,
  stream: (server, served, draw, signal) =>
    streamCompletion(
      server,
      {
        ...completionRequest(draw),
        // Not its real name: whatever follows a colon there overrides `lora_path`.
        model: "default",
        ...(served.type === "adapter" && { lora_path: served.name }),
      },
      { isMissing: ({ message }) => /LoRA adapter/i.test(message) },
      signal,
    ),
  async loadAdapter(server, lora_name, lora_path): Promise<void> {
    const body = { lora_name, lora_path };
    await server.post("/load_lora_adapter", body, { slow: true });
  },
  async unloadAdapter(server, lora_name): Promise<void> {
    await server.post("/unload_lora_adapter", { lora_name }, { slow: true });
  },
  label: (server) => weightVersion(server, "/model_info"),
  /** It waits for running replies, and holds new ones, by itself. */
  async loadWeights(server, weight_version, model_path): Promise<void> {
    const body = {
      model_path,
      weight_version,
      abort_all_requests: false,
      flush_cache: true,
    };
    await server.post("/update_weights_from_disk", body, { slow: true });
  },
};
