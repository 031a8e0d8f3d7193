/** A strict stand-in for `vllm serve`, written from its source. */

import { complete, promptsOf } from "./completions.ts";
import { type Bench, Scheduler } from "./scheduler.ts";
import {
  type Call,
  type CommonFlags,
  isBefore,
  type Life,
  Refusal,
  StandIn,
} from "./server.ts";
import { checkLength, readRequest } from "./vllm-request.ts";
import { Adapters, developmentRoutes } from "./vllm-weights.ts";

const MEANINGS = {
  raw_logprobs: "raw",
  processed_logprobs: "processed",
  raw_logits: "logits",
} as const;

const ERROR_TYPES = { 400: "BadRequestError", 404: "NotFoundError" };

/** The defaults are vLLM's: no adapters, and no way to change the weights. */
export interface VllmFlags extends CommonFlags {
  /** VLLM_ALLOW_RUNTIME_LORA_UPDATING. */
  runtimeLora?: boolean;
  /** VLLM_SERVER_DEV_MODE. */
  devMode?: boolean;
  maxLoras?: number;
  maxCpuLoras?: number;
  logprobsMode?: keyof typeof MEANINGS;
  prefixCaching?: boolean;
  /** In place of the model's generation_config.json. */
  generationConfig?: Record<string, number>;
  /** `max_new_tokens` in --override-generation-config. */
  maxNewTokens?: number;
  /** Its modules go by other names, so adapters load and change nothing. */
  wrongPrefix?: boolean;
}

export function startVllm(flags: VllmFlags): Promise<StandIn<VllmFlags>> {
  return new StandIn(flags, begin).restart();
}

function begin(given: VllmFlags, bench: Bench): Life {
  const flags = {
    servedModelName: given.model,
    tokenizer: given.model,
    version: "0.26.0",
    maxLoraRank: 16,
    maxLoras: 1,
    logprobsMode: "raw_logprobs",
    prefixCaching: true,
    maxNewTokens: Infinity,
    mount: (path) => path,
    ...given,
  } as Required<VllmFlags>;
  const block = flags.prefixCaching ? 16 : 0;
  const scheduler = new Scheduler(flags.model, flags.tokenizer, bench, block);
  const { tokenizer, architecture } = scheduler;
  const base = flags.servedModelName;
  const limit = flags.maxModelLen ?? architecture.context;
  const adapters = new Adapters(flags);

  function adapterFor(model: string | null | undefined) {
    if (!model || model === base) return null;
    const loaded = adapters.named.get(model);
    if (loaded) return loaded;
    const message = `The model \`${model}\` does not exist.`;
    throw new Refusal(404, message, "NotFoundError", "model");
  }

  function completions(call: Call) {
    if (adapters.fatal) throw new Error("EngineCore encountered an issue.");
    // Earlier releases queue it.
    if (scheduler.state === "paused" && !isBefore(flags.version, "0.35.0")) {
      throw new Refusal(503, "Generation is paused.");
    }
    const { request, filters, stop, asked } = readRequest(call, flags);
    const loaded = adapterFor(request.model);
    const model = loaded ? request.model : base;
    const prompts = promptsOf(request, scheduler);
    for (const prompt of prompts) checkLength(prompt, asked, limit);
    const { seed, stop_token_ids, ignore_eos } = request;
    const ends = ignore_eos ? [] : tokenizer.stopIds;
    return complete(call, scheduler, {
      request,
      model,
      prompts,
      order: (promptIds, choice) => ({
        ...filters,
        promptIds,
        maxTokens: Math.min(asked, flags.maxNewTokens),
        seed: seed == null || seed === -1 ? null : seed + choice,
        stop,
        stopIds: [...ends, ...(stop_token_ids ?? [])],
        // The name alone: loading and unloading clear nothing.
        cacheKey: `${model}/${request.cache_salt}`,
        adapter: loaded,
        lora: () => loaded && adapters.use(loaded),
      }),
      admits() {
        const orders = [...scheduler.running.values()];
        const inUse = new Set(orders.flatMap(({ adapter }) => adapter ?? []));
        return !loaded || inUse.has(loaded) || inUse.size < flags.maxLoras;
      },
      meaning: MEANINGS[flags.logprobsMode],
      keepsStop: request.include_stop_str_in_output,
      spell: (id) =>
        request.return_tokens_as_token_ids
          ? `token_id:${id}`
          : tokenizer.spell([id]),
      ownFields: ({ matched }) => ({
        stop_reason: matched === tokenizer.stopIds[0] ? null : matched,
        ...(!request.stream && { prompt_logprobs: null }),
      }),
    });
  }

  const card = {
    object: "model",
    created: 0,
    owned_by: "vllm",
    permission: [],
  };
  return {
    routes: {
      "POST /v1/completions": completions,
      "GET /v1/models": () => ({
        object: "list",
        data: [
          {
            ...card,
            id: base,
            root: flags.model,
            parent: null,
            max_model_len: limit,
          },
          ...[...adapters.named].map(([id, { path }]) => ({
            ...card,
            id,
            root: path,
            parent: base,
            max_model_len: null,
          })),
        ],
      }),
      "GET /health": () => {
        if (adapters.fatal) throw new Refusal(503, "The engine is dead.");
        return "";
      },
      "GET /version": () => ({ version: flags.version }),
      "POST /tokenize": ({ body }) => {
        adapterFor(body.model);
        if (typeof body.prompt !== "string") {
          throw new Refusal(400, "prompt: Field required", "Bad Request");
        }
        const method =
          body.add_special_tokens === false ? "encode" : "encodeRaw";
        const tokens = tokenizer[method](body.prompt);
        return {
          count: tokens.length,
          max_model_len: limit,
          tokens,
          token_strs: null,
        };
      },
      "POST /detokenize": ({ body }) => ({
        prompt: tokenizer.spell(body.tokens),
      }),
      ...(flags.runtimeLora && adapters.routes()),
      ...(flags.devMode && developmentRoutes(scheduler, flags)),
    },
    guards: (path) => path.startsWith("/v1"),
    errorBody: ({ status: code, message, type, param }) => ({
      error: {
        message,
        type: type ?? ERROR_TYPES[code] ?? "InternalServerError",
        param,
        code,
      },
    }),
    adapters: () => [...adapters.named.keys()],
  };
}
