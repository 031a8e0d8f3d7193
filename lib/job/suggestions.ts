/** Finds the option that a misspelled key, or another trainer's, was meant as. */

import { distance } from "fastest-levenshtein";
import { at } from "../arrays.ts";
import { listOptions } from "./options.ts";

/** What TRL, PEFT and verl call our options. */
const OTHER_NAMES: Record<string, string[]> = {
  model: ["model_name", "model_name_or_path", "model_id", "base_model"],
  "model.revision": ["model_revision"],
  "model.context": ["max_prompt_length", "max_model_len", "max_seq_length"],
  data: ["dataset", "dataset_name"],
  "data.train": ["train_dataset", "train_file", "train_files"],
  "data.eval": ["eval_dataset", "val_files", "test", "validation"],
  "data.system": ["system_prompt", "system_message"],
  "data.fields.prompt": ["prompt_key", "question"],
  "data.fields.gold": ["answer", "ground_truth"],
  rewards: ["reward_funcs", "reward_function"],
  "rewards.weight": ["reward_weights"],
  "rewards.timeoutSeconds": ["timeout"],
  steps: ["max_steps", "total_training_steps"],
  "data.passes": ["num_train_epochs", "epochs", "total_epochs"],
  "data.shuffle": ["shuffle_dataset"],
  "batch.passes": ["num_iterations", "ppo_epochs"],
  "batch.minibatchReplies": ["ppo_mini_batch_size", "steps_per_generation"],
  "sampling.temperature": ["temperature"],
  "sampling.stop": ["stop_strings"],
  "sampling.stopIds": ["stop_token_ids", "eos_token_id"],
  "template.arguments": ["chat_template_kwargs"],
  "template.path": ["chat_template_path"],
  "eval.every": ["eval_steps", "test_freq"],
  "eval.replies": ["num_generations_eval"],
  "eval.metric": ["metric_for_best_model"],
  "advantages.scale": ["scale_rewards"],
  "advantages.type": ["multi_objective_aggregation", "adv_estimator"],
  "loss.ratio": ["importance_sampling_level"],
  "loss.maskCutOff": ["mask_truncated_completions"],
  "loss.entropyBonus": ["entropy_coef", "entropy_coeff"],
  "loss.topEntropyShare": ["top_entropy_quantile"],
  "loss.offPolicyThreshold": ["off_policy_mask_threshold"],
  "loss.refreshEvery": ["sync_ref_model", "ref_model_sync_steps"],
  "loss.weightedKl": ["use_bias_correction_kl"],
  "lora.targets": ["target_modules", "lora_target_modules"],
  "lora.rslora": ["use_rslora"],
  "model.quantize": ["load_in_4bit"],
  "optimizer.schedule": ["lr_scheduler_type"],
  "optimizer.warmupUpdates": ["warmup_steps", "lr_warmup_steps"],
  "optimizer.warmupShare": ["warmup_ratio"],
  "checkpoint.best": ["load_best_model_at_end"],
  "batch.prompts": [
    "batch_size",
    "train_batch_size",
    "per_device_train_batch_size",
    "gradient_accumulation_steps",
  ],
  "batch.replies": ["num_generations", "group_size", "n"],
  "sampling.maxTokens": [
    "max_completion_length",
    "max_new_tokens",
    "max_response_length",
  ],
  "sampling.ignoreStop": ["ignore_eos"],
  lora: ["peft_config"],
  "lora.rank": ["r", "lora_r"],
  "loss.epsilon": ["clip_ratio"],
  "loss.beta": ["kl_coef", "kl_loss_coef"],
  optimizer: ["optim"],
  "optimizer.learningRate": ["lr"],
  "optimizer.betas": ["adam_beta1", "adam_beta2"],
  "optimizer.epsilon": ["adam_epsilon", "eps"],
  "optimizer.maxGradNorm": ["grad_clip"],
  "checkpoint.every": ["save_steps", "save_freq"],
  "checkpoint.keep": ["save_total_limit"],
  precision: ["bf16", "fp16", "dtype", "torch_dtype"],
  "engine.recompute": ["gradient_checkpointing"],
};

/** `key` was written within `section`. */
export function nearestOption(section: string[], key: string): string {
  const word = folded(key.slice(0, 100));
  // One member of a union lacks options that another has.
  const written = key.includes(".") ? undefined : [...section, key].join(".");
  const paths = [...listOptions().map(({ path }) => path), "extends"];
  const ranked = paths
    .filter((path) => path !== written)
    .map((path) => {
      const parts = path.split(".");
      const names = [at(parts, parts.length - 1), path];
      const other = OTHER_NAMES[path]?.some((name) => folded(name) === word);
      const edits = other
        ? 0
        : Math.min(...names.map((name) => distance(word, folded(name))));
      const sibling = parts.slice(0, -1).join(".") === section.join(".");
      // Another section must be clearly the better match.
      const cost = sibling ? edits : 2 * edits + 0.5;
      // Among equals, a known name wins, and then the least nested.
      return { path, cost: cost + (other ? 0 : parts.length / 100) };
    })
    .sort((a, b) => a.cost - b.cost);
  return at(ranked, 0).path;
}

function folded(name: string): string {
  return name.toLowerCase().replace(/[-_. ]/g, "");
}
