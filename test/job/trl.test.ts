import { expect, test } from "vitest";
import { stringify } from "yaml";
import { textLayer } from "../../lib/job/file.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { fromTrl } from "../../lib/job/trl/convert.ts";

const LEAST = {
  model_name_or_path: "org/model",
  dataset_name: "org/set",
  reward_funcs: ["scores.exact.matches"],
  num_processes: 1,
};

function convert(config) {
  const text =
    typeof config === "string" ? config : stringify({ ...LEAST, ...config });
  const { job, notes } = fromTrl(textLayer(text, "trl.yaml"));
  return { notes, job: () => resolveJob(job, "/here") };
}

test("what a config leaves out takes TRL's defaults, not ours", () => {
  const { job, notes } = convert({});
  expect(notes).toEqual([]);
  expect(job()).toMatchObject({
    model: { name: "org/model" },
    data: {
      train: { type: "hub", name: "org/set", split: "train" },
      eval: null,
      passes: 3,
    },
    rewards: [
      { type: "python", path: "/here/scores/exact.py", function: "matches" },
    ],
    steps: null,
    seed: 42,
    batch: { prompts: 1, replies: 8, passes: 1, minibatchReplies: null },
    sampling: { temperature: 1, maxTokens: 512 },
    lora: null,
    loss: { type: "dapo", beta: 0, epsilon: 0.2, weightedKl: true },
    optimizer: { learningRate: 1e-6, schedule: "linear", maxGradNorm: 1 },
    precision: "bf16",
  });
});

test("the notes name the parts of a key that are left out", () => {
  const { notes } = convert({
    generation_kwargs: { stop: ["a"], num_beams: 2, seed: 1 },
    datasets: [{ path: "a/b", columns: ["x"] }],
  });
  expect(notes).toEqual([
    'generation_kwargs: "num_beams", "seed" not carried over. See sampling.',
    'datasets: "columns" of "a/b" not carried over.',
  ]);
});

test("report_to switches on the loggers that there are", () => {
  const { job, notes } = convert({ report_to: ["wandb", "mlflow"] });
  expect(job().loggers).toMatchObject({
    tensorboard: null,
    wandb: { project: "cohort" },
  });
  expect(notes).toEqual([expect.stringMatching(/^report_to: only/)]);
  expect(convert({ report_to: "none" }).notes).toEqual([]);
});

test.each([
  [
    {
      per_device_train_batch_size: 4,
      gradient_accumulation_steps: 8,
      num_processes: 2,
      num_generations: 16,
      max_steps: 7,
    },
    { batch: { prompts: 4, replies: 16, minibatchReplies: null }, steps: 7 },
  ],
  [
    {
      steps_per_generation: 4,
      num_iterations: 2,
      max_steps: 24,
      save_steps: 16,
    },
    {
      batch: { prompts: 4, passes: 2, minibatchReplies: 8 },
      steps: null,
      maxUpdates: 24,
      checkpoint: { every: { updates: 16 } },
    },
  ],
  [
    { use_peft: true },
    {
      lora: {
        rank: 16,
        alpha: 32,
        dropout: 0.05,
        targets: ["q_proj", "v_proj"],
      },
    },
  ],
  [
    {
      use_peft: "yes",
      lora_target_modules: "all-linear",
      disable_dropout: true,
      load_in_4bit: true,
    },
    { lora: { dropout: 0, targets: "all-linear" }, model: { quantize: "nf4" } },
  ],
  [{ save_strategy: "epoch" }, { checkpoint: { every: { passes: 1 } } }],
  [
    { use_vllm: true, vllm_importance_sampling_clip_max: null },
    { correction: { max: null } },
  ],
  [{ loss_type: "cispo" }, { loss: { epsilonHigh: 0.2 } }],
  [{ loss_type: "luspo" }, { loss: { ratio: "token" } }],
  [
    {
      loss_type: "grpo",
      importance_sampling_level: "sequence",
      epsilon: 3e-4,
      epsilon_high: 4e-4,
    },
    {
      loss: {
        type: "grpo",
        ratio: "sequence",
        epsilon: 3e-4,
        epsilonHigh: 4e-4,
      },
    },
  ],
  [
    { beta: 0.04, sync_ref_model: true },
    { loss: { beta: 0.04, refreshEvery: 512, refreshMix: 0.6 } },
  ],
  [{ scale_rewards: false }, { advantages: { scale: "none" } }],
  [
    { multi_objective_aggregation: "normalize_then_sum" },
    { advantages: { type: "gdpo", batchStage: true } },
  ],
  [
    { use_vllm: true },
    { correction: { when: "always", level: "sequence", mode: "mask", max: 3 } },
  ],
  [
    {
      optim: "paged_adamw_8bit",
      lr_scheduler_type: "cosine",
      warmup_steps: 0.1,
      learning_rate: "5e-6",
      adam_beta2: 0.99,
      max_grad_norm: 0,
    },
    {
      optimizer: {
        type: "adamw8bit",
        schedule: "cosine",
        warmupShare: 0.1,
        learningRate: 5e-6,
        betas: [0.9, 0.99],
        maxGradNorm: null,
      },
    },
  ],
  [
    { lr_scheduler_type: "constant", warmup_steps: 9 },
    { optimizer: { warmupUpdates: 0 } },
  ],
  [
    { lr_scheduler_type: "constant_with_warmup", warmup_steps: 9 },
    { optimizer: { schedule: "constant", warmupUpdates: 9 } },
  ],
  [
    { eval_strategy: "steps", eval_steps: 5, temperature: 0.7 },
    {
      data: { eval: { split: "test" } },
      eval: { every: { updates: 5 }, replies: 8, temperature: 0.7 },
    },
  ],
  [
    {
      reward_funcs: ["accuracy_reward", "get_soft_overlong_punishment"],
      reward_weights: [2, 0.5],
      max_completion_length: 1280,
    },
    {
      rewards: [{ type: "math", weight: 2 }],
      lengthPenalty: { tokens: 256, weight: 0.5 },
    },
  ],
  [
    {
      datasets: [
        { path: "a/b", name: "en" },
        { path: "json", data_files: "c.jsonl" },
      ],
      test_split_size: 0.1,
    },
    {
      data: {
        train: {
          sources: [{ name: "a/b", config: "en" }, { path: "/here/c.jsonl" }],
        },
        heldOut: { share: 0.1 },
      },
    },
  ],
  [
    { chat_template_kwargs: { enable_thinking: false }, bf16: false },
    {
      template: { arguments: { enable_thinking: false } },
      precision: "float32",
    },
  ],
])("%j", (config, expected) => {
  expect(convert(config).job()).toMatchObject(expected);
});

test("every key that is not carried over is named, and no secret is quoted", () => {
  const { notes } = convert({
    use_dora: true,
    max_prompt_length: 512,
    reward_funcs: ["tag_count"],
    lr_scheduler_type: "cosine_with_min_lr",
    vllm_structured_outputs_regex: "a+",
    hub_token: "hf_secret",
    output_dir: "out",
  });
  expect(notes).toEqual([
    expect.stringMatching(/^reward_funcs: "tag_count" is not carried over/),
    expect.stringMatching(/^reward_funcs: none is left/),
    expect.stringMatching(/^lr_scheduler_type: cosine takes the place/),
    expect.stringMatching(/^use_dora: not carried over/),
    expect.stringMatching(/^max_prompt_length: .* never cuts/),
    expect.stringMatching(/^vllm_structured_outputs_regex: not carried over/),
    "Left out, since they do not change what is learned: hub_token, output_dir.",
  ]);
});

test("a value that a job cannot take is pointed out", () => {
  expect(convert({ loss_type: "ppo" }).notes).toEqual([
    expect.stringMatching(/^Mend this in the job: loss.type must be/),
  ]);
  expect(() => convert("seed: 1\nbeta: high")).toThrow(
    'trl.yaml, line 2: beta must be a number, not "high".',
  );
});
