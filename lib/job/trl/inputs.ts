/** What a TRL config trains, and on what: the model, the adapter, data and rewards. */

import { isMapping, show, showAll } from "../../data/values.ts";
import type { Options } from "../layers.ts";
import type { TrlConfig } from "./config.ts";

/** What PEFT adapts in the families that Cohort runs, when it is not told. */
const PEFT_TARGETS = ["q_proj", "v_proj"];

/** The penalty that TRL's script registers under a name. */
const OVERLONG = {
  name: "get_soft_overlong_punishment",
  cap: 1280,
  tokens: 256,
};

const REWARDS = new Map<string, Options>([
  ["accuracy_reward", { type: "math" }],
  ["reasoning_accuracy_reward", { type: "math", name: "reasoning" }],
  ["think_format_reward", { type: "format", tags: ["think"], outside: true }],
]);

export function modelOf(trl: TrlConfig): Options {
  const name = trl.text("model_name_or_path");
  if (!name) trl.note("model_name_or_path", "not given. Fill in model.name.");
  const quantized = trl.flag("load_in_4bit");
  const kind = trl.text("bnb_4bit_quant_type") ?? "nf4";
  const nested = trl.flag("use_bnb_nested_quant");
  if (quantized && (kind !== "nf4" || !nested)) {
    trl.note("load_in_4bit", "4 bits are always NF4 with double quantisation.");
  }
  const stored = trl.text("dtype") ?? trl.text("torch_dtype") ?? "float32";
  const half = trl.flag("fp16");
  if (half) trl.note("fp16", "bf16 takes its place.");
  const mixed = (trl.flag("bf16") ?? true) || half;
  return {
    model: {
      name: name ?? "YOUR-MODEL",
      revision: trl.text("model_revision"),
      quantize: quantized ? "nf4" : undefined,
    },
    precision: mixed || stored !== "float32" ? "bf16" : "float32",
    lora: loraOf(trl),
  };
}

function loraOf(trl: TrlConfig): Options | null {
  const targets = trl.list("lora_target_modules") ?? PEFT_TARGETS;
  const dropout = trl.number("lora_dropout") ?? 0.05;
  const lora = {
    rank: trl.number("lora_r") ?? 16,
    alpha: trl.number("lora_alpha") ?? 32,
    targets: targets[0] === "all-linear" ? "all-linear" : targets,
    dropout: trl.flag("disable_dropout") ? 0 : dropout,
    rslora: trl.flag("use_rslora"),
  };
  return trl.flag("use_peft") ? lora : null;
}

export function dataOf(trl: TrlConfig, evaluates: boolean): Options {
  const name = trl.text("dataset_name");
  const config = trl.text("dataset_config");
  const split = (split: string): Options => ({
    type: "hub",
    name,
    config,
    split,
  });
  const train = split(trl.text("dataset_train_split") ?? "train");
  const test = split(trl.text("dataset_test_split") ?? "test");
  const heldOut = trl.number("test_split_size");
  const mixture = trl.list("datasets")?.map((set) => mixedSet(trl, set));
  if (!name && !mixture)
    trl.note("dataset_name", "not given. Fill in data.train.");
  return {
    train: mixture ?? (name ? train : "YOUR-PROMPTS.jsonl"),
    eval: evaluates && name && !mixture ? test : undefined,
    heldOut: mixture && heldOut,
    system: trl.text("system_prompt"),
    fields: { prompt: trl.text("dataset_prompt_column") },
    shuffle: trl.flag("shuffle_dataset"),
  };
}

function mixedSet(trl: TrlConfig, set: unknown): Options {
  if (!isMapping(set) || typeof set.path !== "string") {
    throw trl.fault("datasets", "must list mappings that each have a path.");
  }
  const { path, name, split, fraction, data_files: file, ...rest } = set;
  const local = typeof file === "string" && !path.includes("/");
  const lost = Object.keys(rest).concat(file && !local ? ["data_files"] : []);
  if (lost.length > 0) {
    trl.note("datasets", `${showAll(lost)} of ${show(path)} not carried over.`);
  }
  return local
    ? { type: "file", path: file, weight: fraction }
    : { type: "hub", name: path, config: name, split, weight: fraction };
}

export function rewardsOf(trl: TrlConfig, maxTokens: number): Options {
  const weights = trl.list("reward_weights") ?? [];
  // A reward model comes first among the weights.
  const model = trl.value("reward_model_name_or_path");
  if (model) {
    trl.note(
      "reward_model_name_or_path",
      "not carried over. Serve the model, and use an http reward.",
    );
    weights.shift();
  }
  const rewards: Options[] = [];
  let lengthPenalty: Options | undefined;
  for (const [index, item] of (trl.list("reward_funcs") ?? []).entries()) {
    const [name, weight] = [String(item), weights[index]];
    const [, module, fn] = /^([\w.]+)\.(\w+)$/.exec(name) ?? [];
    const known = REWARDS.get(name);
    if (module) {
      rewards.push({
        path: `./${module.replaceAll(".", "/")}.py`,
        function: fn,
        weight,
      });
    } else if (known) {
      rewards.push({ ...known, weight });
      trl.note(
        "reward_funcs",
        `${name} becomes the ${known.type} reward, which may score a few replies otherwise.`,
      );
    } else if (name === OVERLONG.name && maxTokens === OVERLONG.cap) {
      lengthPenalty = { tokens: OVERLONG.tokens, weight };
    } else {
      const advice =
        name === OVERLONG.name
          ? "lengthPenalty ends at sampling.maxTokens."
          : "Add it to rewards as ./FILE.py:FUNCTION, unchanged.";
      trl.note("reward_funcs", `${show(name)} is not carried over. ${advice}`);
    }
  }
  if (rewards.length > 0) return { rewards, lengthPenalty };
  trl.note(
    "reward_funcs",
    "none is left, so the number reward stands in. Fill in rewards.",
  );
  return { rewards: ["number"], lengthPenalty };
}
