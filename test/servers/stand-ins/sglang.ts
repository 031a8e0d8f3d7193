/** A strict stand-in for `sglang.launch_server`, written from its source. */

import { z } from "zod";
import { commonFields, complete, parse, promptsOf } from "./completions.ts";
import { type Bench, Scheduler } from "./scheduler.ts";
import {
  type Call,
  type CommonFlags,
  isBefore,
  type Life,
  Refusal,
  StandIn,
} from "./server.ts";
import { SglangWeights } from "./sglang-weights.ts";

export interface SglangFlags extends CommonFlags {
  loraTargetModules?: "all" | string[];
  /** SGLANG_RETURN_ORIGINAL_LOGPROB. */
  originalLogprobs?: boolean;
  /** --enable-deterministic-inference. Seeds do nothing without it. */
  deterministic?: boolean;
}

const schema = commonFields.extend({
  model: z.string().default("default"),
  lora_path: z.string().nullish(),
  max_tokens: z.int().positive().default(16),
  temperature: z.number().min(0).default(1),
  top_p: z.number().gt(0).max(1).default(1),
  top_k: z
    .int()
    .refine(
      (k) => k === -1 || k >= 1,
      "top_k must be -1 (disable) or at least 1",
    )
    .default(-1),
  min_p: z.number().min(0).max(1).default(0),
  repetition_penalty: z.number().gt(0).max(2).default(1),
  no_stop_trim: z.boolean().default(false),
});

export function startSglang(flags: SglangFlags): Promise<StandIn<SglangFlags>> {
  return new StandIn(flags, begin).restart();
}

function begin(given: SglangFlags, bench: Bench): Life {
  const flags = {
    servedModelName: given.model,
    tokenizer: given.model,
    version: "0.5.18",
    maxLoraRank: 16,
    loraTargetModules: "all",
    mount: (path) => path,
    ...given,
  } as Required<SglangFlags>;
  const scheduler = new Scheduler(flags.model, flags.tokenizer, bench, 1);
  const { tokenizer, architecture } = scheduler;
  const base = flags.servedModelName;
  const limit = flags.maxModelLen ?? architecture.context;
  const weights = new SglangWeights(scheduler, flags);

  function completions(call: Call) {
    const request = parse(schema, call.body);
    if (isBefore(flags.version, "0.5.17")) request.return_token_ids = false;
    // What comes before the first colon is not looked at, so a bare adapter's name
    // samples the base model.
    const name = /:(.+)/s.exec(request.model)?.[1] ?? request.lora_path;
    const loaded = name ? weights.find(name) : null;
    const prompts = promptsOf(request, scheduler);
    if (prompts.some(({ length }) => length + request.max_tokens > limit)) {
      throw new Refusal(
        400,
        `Requested token count exceeds the model's maximum context length of ${limit} tokens.`,
      );
    }
    const ends = [...tokenizer.stopIds, ...(request.stop_token_ids ?? [])];
    return complete(call, scheduler, {
      request,
      model: request.model,
      prompts,
      order: (promptIds) => ({
        promptIds,
        maxTokens: request.max_tokens,
        temperature: request.temperature,
        topP: request.top_p,
        topK: request.top_k,
        minP: request.min_p,
        repetitionPenalty: request.repetition_penalty,
        // The same for every choice.
        seed: flags.deterministic ? (request.seed ?? 42) : null,
        stop: [request.stop ?? []].flat(),
        stopIds: request.ignore_eos ? [] : ends,
        cacheKey: `${loaded?.id}/${request.cache_salt}`,
        adapter: loaded,
        lora: () => loaded?.lora ?? null,
      }),
      admits: () => true,
      meaning: flags.originalLogprobs ? "raw" : "tempered",
      keepsStop: request.no_stop_trim,
      spell: (id) => tokenizer.spell([id]),
      ownFields: ({ matched }) => ({ matched_stop: matched }),
      // A stream does not have it.
      replyFields: { metadata: { weight_version: weights.version } },
    });
  }

  const card = { object: "model", created: 0, owned_by: "sglang" };
  const modelInfo = () => ({
    model_path: weights.path,
    served_model_name: base,
    tokenizer_path: flags.tokenizer,
    is_generation: true,
    weight_version: weights.version,
  });
  const tokenize = ({ body }: Call) => {
    const method = body.add_special_tokens === false ? "encode" : "encodeRaw";
    const tokens = tokenizer[method](body.prompt);
    return { tokens, count: tokens.length, max_model_len: limit };
  };
  return {
    routes: {
      "POST /v1/completions": completions,
      "GET /v1/models": () => ({
        object: "list",
        data: [
          { ...card, id: base, root: base, parent: null, max_model_len: limit },
          ...[...weights.adapters].map(([id, { path }]) => ({
            ...card,
            id,
            root: path,
            parent: base,
            max_model_len: null,
          })),
        ],
      }),
      "GET /health": () => "",
      "GET /model_info": modelInfo,
      "GET /get_model_info": modelInfo,
      "POST /tokenize": tokenize,
      "POST /v1/tokenize": tokenize,
      ...weights.routes(),
    },
    guards: (path) => !path.startsWith("/health"),
    errorBody: ({ status: code, message, param }) => ({
      object: "error",
      message,
      type: code < 500 ? "BadRequestError" : "InternalServerError",
      param,
      code,
    }),
    adapters: () => [...weights.adapters.keys()],
  };
}
