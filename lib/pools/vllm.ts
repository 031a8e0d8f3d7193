/** vLLM. It refuses an adapter that it lacks, and names the one that it used. */

import { z } from "zod";
import {
  adapters,
  completionRequest,
  context,
  orNull,
  streamCompletion,
  tokenize,
  weightInfo,
  weightVersion,
} from "./completions.ts";
import { type Connection, ServerError } from "./connection.ts";
import type { Dialect, Draw, RemoteDialect, Served } from "./dialect.ts";
import { prefixOf } from "./names.ts";

const advice: Dialect["advice"] = {
  model:
    "Start it as `vllm serve MODEL` with the job's model, its --revision, and no --quantization.",
  tokenizer: "Start it without --tokenizer or --skip-tokenizer-init.",
  context: "Raise its --max-model-len.",
  ids: "It must be vLLM 0.10.2 or later.",
  logprobs: "Start it with --logprobs-mode processed_logprobs.",
  meaning:
    "Start it with --logprobs-mode processed_logprobs for a temperature other than 1, or raw_logprobs for topK, topP, minP or repetitionPenalty. No mode suits both.",
  adapters:
    "Start it with --enable-lora, a --max-lora-rank of at least lora.rank, and VLLM_ALLOW_RUNTIME_LORA_UPDATING=1.",
  weights:
    "Start it with VLLM_SERVER_DEV_MODE=1. It must be later than vLLM 0.26.0, which cannot say what weights it has.",
};

function vllmRequest(served: Served, draw: Draw): object {
  return {
    ...completionRequest(draw),
    // The model's end tokens stop it only if they are among the job's.
    ignore_eos: true,
    // A watermark would change which tokens are drawn.
    watermarking: false,
    ...(served.type === "adapter" && { model: served.name }),
    // Its prefix cache tells adapters apart, but not one reload from the next.
    ...(served.type === "weights" && { cache_salt: served.name }),
  };
}

export const vllm: RemoteDialect = {
  name: "vLLM",
  ranges: { temperature: [0.01, 2], repetitionPenalty: [0, Infinity] },
  penalisedLogprobs: false,
  advice,
  tokenize,
  context,
  adapters,
  stream: (server, served, draw, signal) =>
    streamCompletion(
      server,
      vllmRequest(served, draw),
      {
        model: served.type === "adapter" ? served.name : undefined,
        isMissing: ({ status }) => status === 404,
      },
      signal,
    ),
  async loadAdapter(server, lora_name, lora_path): Promise<void> {
    const body = { lora_name, lora_path };
    await server.post("/v1/load_lora_adapter", body, { slow: true });
  },
  async unloadAdapter(server, lora_name): Promise<void> {
    await server.post("/v1/unload_lora_adapter", { lora_name });
  },
  label: (server) => weightVersion(server, "/weight_info"),
  /** After a failure it stays paused, since its weights may be a mixture. */
  async loadWeights(server, label, weights_path, fence): Promise<void> {
    const slow = { slow: true };
    const reload = { method: "reload_weights", kwargs: { weights_path } };
    const relabel = (new_version: string): Promise<unknown> =>
      server.post("/update_weight_version", { new_version });
    // A server that lacks this route is refused before anything has changed.
    const shown = await server.get("/weight_info", weightInfo);
    // So that, if this learner dies here, the next knows whose base to restore.
    const prefix = prefixOf(label);
    if (prefix && !prefixOf(shown.weight_version ?? null))
      await relabel(prefix);
    await server.post("/pause?mode=wait&clear_cache=true", undefined, slow);
    fence?.();
    await server.post("/collective_rpc", reload, slow);
    await relabel(label);
    if (!(await paused(server))) {
      await relabel("unknown");
      throw new ServerError("fault", "it restarted or resumed during a reload");
    }
    await server.post("/resume");
  },
  paused,
};

async function paused(server: Connection): Promise<boolean> {
  const schema = z.object({ is_paused: z.boolean() });
  const answer = await server.get("/is_paused", schema).catch(orNull);
  return answer?.is_paused ?? false;
}
