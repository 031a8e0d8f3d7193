/** How a TRL config trains. Where TRL's default is not ours, it is written out. */

import { isMapping, show, showAll } from "../../data/values.ts";
import type { Options } from "../layers.ts";
import type { TrlConfig } from "./config.ts";

const MAX_WEIGHT = "vllm_importance_sampling_clip_max";
const SCHEDULES = ["constant", "linear", "cosine"];

export function samplingOf(trl: TrlConfig): Options & { maxTokens: number } {
  const given = trl.value("generation_kwargs");
  const { stop, stop_strings, stop_token_ids, ...rest } = isMapping(given)
    ? given
    : {};
  if (Object.keys(rest).length > 0) {
    trl.note(
      "generation_kwargs",
      `${showAll(Object.keys(rest))} not carried over. See sampling.`,
    );
  }
  if (trl.isNull("max_completion_length")) {
    trl.note("max_completion_length", "a reply needs a cap, so it is 512.");
  }
  const topK = trl.number("top_k");
  return {
    temperature: trl.number("temperature"),
    topK: topK && Math.max(topK, 0),
    topP: trl.number("top_p"),
    minP: trl.number("min_p"),
    repetitionPenalty: trl.number("repetition_penalty"),
    maxTokens: trl.number("max_completion_length") ?? 512,
    stop: stop ?? stop_strings,
    stopIds: stop_token_ids,
  };
}

/** TRL counts replies for each device and accumulation step; a job counts prompts. */
export function batchOf(trl: TrlConfig): Options & { updates: number } {
  const replies = trl.number("num_generations") ?? 8;
  const processes = trl.number("num_processes");
  if (!processes) {
    trl.note(
      "num_processes",
      "taken to be 1. If TRL ran on several GPUs, add this key and convert again.",
    );
  }
  const micro =
    (trl.number("per_device_train_batch_size") ?? 8) * (processes ?? 1);
  const accumulated = trl.number("gradient_accumulation_steps") ?? 1;
  const update = micro * accumulated;
  const perGeneration = trl.number("steps_per_generation") ?? accumulated;
  const generated =
    trl.number("generation_batch_size") ?? micro * perGeneration;
  const passes = trl.number("num_iterations") ?? 1;
  if (generated < update) {
    trl.note(
      "steps_per_generation",
      "an update's replies are sampled as one batch.",
    );
  }
  const size = Math.max(generated, update);
  const prompts = Math.ceil(size / replies);
  if (prompts * replies !== size) {
    trl.note(
      "num_generations",
      `a batch of ${size} replies is rounded up to whole groups.`,
    );
  }
  return {
    prompts,
    replies,
    passes: passes === 1 ? undefined : passes,
    minibatchReplies: update < size ? update : undefined,
    updates: passes * Math.ceil(size / update),
  };
}

export function lossOf(trl: TrlConfig): Options {
  const type = trl.text("loss_type") ?? "dapo";
  const epsilon = trl.number("epsilon");
  const high = trl.number("epsilon_high");
  const level = trl.text("importance_sampling_level") ?? "token";
  const refreshEvery = trl.number("ref_model_sync_steps") ?? 512;
  const refreshMix = trl.number("ref_model_mixup_alpha");
  const only = (name: string, own: Options): Options =>
    type === name ? own : {};
  return {
    type,
    ratio:
      type === "vespo" || (level === "token" && type !== "luspo")
        ? undefined
        : level,
    epsilon,
    epsilonHigh: type === "cispo" ? (high ?? epsilon ?? 0.2) : high,
    delta: trl.number("delta"),
    beta: trl.number("beta"),
    weightedKl: trl.flag("use_bias_correction_kl"),
    ...(trl.flag("sync_ref_model") && { refreshEvery, refreshMix }),
    entropyBonus: trl.number("entropy_coef"),
    topEntropyShare: trl.number("top_entropy_quantile"),
    offPolicyThreshold: trl.number("off_policy_mask_threshold"),
    maskCutOff: trl.flag("mask_truncated_completions"),
    ...only("sapo", {
      temperaturePos: trl.number("sapo_temperature_pos"),
      temperatureNeg: trl.number("sapo_temperature_neg"),
    }),
    ...only("vespo", {
      kPos: trl.number("vespo_k_pos"),
      lambdaPos: trl.number("vespo_lambda_pos"),
      kNeg: trl.number("vespo_k_neg"),
      lambdaNeg: trl.number("vespo_lambda_neg"),
    }),
  };
}

export function advantagesOf(trl: TrlConfig): Options {
  const given = trl.value("scale_rewards");
  const scale = typeof given === "boolean" ? (given ? "group" : "none") : given;
  const apart =
    trl.text("multi_objective_aggregation") === "normalize_then_sum";
  return apart ? { type: "gdpo" } : { scale };
}

/** TRL corrects only what vLLM has sampled. */
export function correctionOf(trl: TrlConfig): Options | undefined {
  if (!trl.flag("use_vllm")) return undefined;
  trl.note(
    "use_vllm",
    "replies are sampled by Cohort's own engine, unless you set rollouts.pool.",
  );
  if (trl.flag("vllm_importance_sampling_correction") === false)
    return undefined;
  const named = trl.text("vllm_importance_sampling_mode") ?? "sequence_mask";
  const [level, mode] = named.split("_");
  const cap = trl.number("vllm_importance_sampling_cap");
  return {
    when: "always",
    level,
    mode,
    min: trl.number("vllm_importance_sampling_clip_min"),
    max: trl.isNull(MAX_WEIGHT) ? null : (trl.number(MAX_WEIGHT) ?? cap ?? 3),
  };
}

export function optimizerOf(trl: TrlConfig): Options {
  const name = trl.text("optim") ?? "adamw";
  if (!/adamw/.test(name))
    trl.note("optim", `AdamW takes the place of ${show(name)}.`);
  const named = trl.text("lr_scheduler_type") ?? "linear";
  const schedule =
    SCHEDULES.find((known) => named.startsWith(known)) ?? "linear";
  if (named !== schedule && named !== "constant_with_warmup") {
    trl.note(
      "lr_scheduler_type",
      `${schedule} takes the place of ${show(named)}.`,
    );
  }
  const steps = trl.number("warmup_steps");
  const ratio = trl.number("warmup_ratio");
  // transformers gives its plain constant schedule no warm-up.
  const warmup = named === "constant" ? 0 : steps || ratio || 0;
  const betas = [trl.number("adam_beta1"), trl.number("adam_beta2")];
  const clip = trl.number("max_grad_norm");
  return {
    type: /adamw.*8bit/.test(name) ? "adamw8bit" : "adamw",
    learningRate: trl.number("learning_rate") ?? 1e-6,
    schedule,
    ...(warmup > 0 &&
      (steps && steps >= 1
        ? { warmupUpdates: Math.floor(warmup) }
        : { warmupShare: warmup })),
    betas: betas.some((beta) => beta !== undefined)
      ? [betas[0] ?? 0.9, betas[1] ?? 0.999]
      : undefined,
    epsilon: trl.number("adam_epsilon"),
    weightDecay: trl.number("weight_decay"),
    maxGradNorm: clip === 0 ? null : clip,
  };
}
