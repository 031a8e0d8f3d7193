/** The job that trains as `trl grpo --config FILE` would, as of TRL 1.20. */

import { isMapping } from "../../data/values.ts";
import { withDependentDefaults } from "../consistency.ts";
import type { Layer, Options } from "../layers.ts";
import { problemsOf } from "../problems.ts";
import { jobSchema } from "../schema.ts";
import { TrlConfig } from "./config.ts";
import { dataOf, modelOf, rewardsOf } from "./inputs.ts";
import {
  advantagesOf,
  batchOf,
  correctionOf,
  lossOf,
  optimizerOf,
  samplingOf,
} from "./training.ts";

interface Converted {
  job: Options;
  /** What was not carried over, or not exactly. */
  notes: string[];
}

export function fromTrl(layer: Layer): Converted {
  const trl = new TrlConfig(layer);
  const { model, ...weights } = modelOf(trl);
  const sampling = samplingOf(trl);
  const { updates, ...batch } = batchOf(trl);
  const evaluation = evaluationOf(trl, sampling, batch);
  const { passes, ...length } = lengthOf(trl, updates);
  const job = compact({
    model,
    data: { ...dataOf(trl, evaluation !== undefined), passes },
    ...rewardsOf(trl, sampling.maxTokens),
    ...length,
    seed: trl.number("seed") ?? 42,
    batch,
    sampling,
    template: {
      path: trl.text("chat_template_path"),
      arguments: trl.value("chat_template_kwargs"),
    },
    advantages: advantagesOf(trl),
    loss: lossOf(trl),
    correction: correctionOf(trl),
    optimizer: optimizerOf(trl),
    ...weights,
    eval: evaluation,
    checkpoint: checkpointOf(trl),
    name: trl.text("run_name"),
    loggers: loggersOf(trl),
  }) as Options;

  const { error } = jobSchema.safeParse(withDependentDefaults(job));
  const faults = error ? problemsOf(error, job) : [];
  const toMend = faults.map(
    ({ message }) => `Mend this in the job: ${message}`,
  );
  return { job, notes: [...toMend, ...trl.account()] };
}

/** TRL's step is an update, and one of ours takes `updates` of them. */
function lengthOf(trl: TrlConfig, updates: number): Options {
  const limit = trl.number("max_steps") ?? -1;
  const epochs = trl.number("num_train_epochs") ?? 3;
  if (limit > 0)
    return updates === 1 ? { steps: limit } : { maxUpdates: limit };
  if (epochs % 1 !== 0)
    trl.note("num_train_epochs", "rounded up to whole passes.");
  return { passes: Math.ceil(epochs) };
}

/** TRL evaluates by sampling as it does in training. */
function evaluationOf(
  trl: TrlConfig,
  sampling: Options,
  batch: Options,
): Options | undefined {
  const strategy =
    trl.value("eval_strategy") ?? trl.value("evaluation_strategy");
  const every = countOf(trl, "eval_steps");
  const replies = trl.number("num_generations_eval") ?? batch.replies;
  if (strategy !== "steps" && strategy !== "epoch") return undefined;
  const updates = every ?? countOf(trl, "logging_steps") ?? 10;
  return {
    every: strategy === "epoch" ? { passes: 1 } : { updates },
    replies,
    temperature: sampling.temperature ?? 1,
    metric: "reward",
  };
}

function loggersOf(trl: TrlConfig): Options {
  const names = trl.list("report_to") ?? [];
  const known = ["tensorboard", "wandb"];
  if (names.some((name) => ![...known, "none"].includes(String(name)))) {
    trl.note(
      "report_to",
      "only tensorboard and wandb are carried over, by name.",
    );
  }
  const chosen = known.filter((name) => names.includes(name));
  return Object.fromEntries(chosen.map((name) => [name, true]));
}

function checkpointOf(trl: TrlConfig): Options {
  const strategy = trl.value("save_strategy") ?? "steps";
  const updates = countOf(trl, "save_steps");
  return {
    every: {
      updates: strategy === "steps" ? updates : undefined,
      passes: strategy === "epoch" ? 1 : undefined,
    },
    keep: trl.number("save_total_limit"),
    best:
      trl.flag("load_best_model_at_end") || strategy === "best" || undefined,
  };
}

/** transformers takes a number under 1 for a share of the run. */
function countOf(trl: TrlConfig, key: string): number | undefined {
  const count = trl.number(key);
  if (count === undefined || count >= 1) return count;
  trl.note(
    key,
    "a share of the run is not carried over. Give a number of steps.",
  );
  return undefined;
}

/** Without what is undefined, or a section that this leaves empty. */
function compact(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(compact);
  if (!isMapping(value)) return value;
  const entries = Object.entries(value)
    .map(([key, item]) => [key, compact(item)])
    .filter(([, item]) => item !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
