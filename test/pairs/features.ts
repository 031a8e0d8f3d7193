/** The features that are combined, the pairs that are refused, and each row's job. */

import { z } from "zod";
import { jobSchema } from "../../lib/job/schema.ts";
import { JOB } from "../end-to-end/workspace.ts";
import { allPairs, holds } from "./pairwise.ts";

const { properties } = z.toJSONSchema(jobSchema, { unrepresentable: "any" });
/** From the schema, so that a new one is tested unasked. */
const typesOf = (option) =>
  properties[option].oneOf.map((kind) => kind.properties.type.const);

export const AXES = {
  loss: typesOf("loss"),
  sampler: ["engine", "vllm", "sglang", "llama.cpp"],
  optimizer: typesOf("optimizer"),
  stages: ["GRPO", "SFT then GRPO", "SFT alone"],
  turns: ["one turn", "episodes", "episodes without history"],
  resume: ["unbroken", "stopped", "killed"],
  trained: ["LoRA", "all weights"],
  base: ["plain base", "4-bit base"],
  precision: ["bf16", "float32"],
  transport: ["memory", "Redis and gRPC"],
  staleness: ["synchronous", "stale"],
  kl: ["no KL", "KL"],
  updates: ["one update", "minibatches"],
};

const OTHER_BASE = /does not have the base that model.quantize makes/;

/** The schema tells the first. The others are told by the check before step 1. */
export const REFUSALS = [
  {
    pair: { trained: "all weights", base: "4-bit base" },
    reason: /model.quantize freezes the base, so it needs an adapter/,
  },
  { pair: { sampler: "vllm", base: "4-bit base" }, reason: OTHER_BASE },
  { pair: { sampler: "sglang", base: "4-bit base" }, reason: OTHER_BASE },
];

/** A refused row tests none of its other pairs, and SFT alone has no policy loss. */
export function tested(row) {
  const refusal = REFUSALS.find(({ pair }) => holds(row, pair));
  if (refusal) return refusal.pair;
  if (row.stages !== "SFT alone") return row;
  const { loss, staleness, kl, updates, ...rest } = row;
  return rest;
}

/** Every pair that means something. */
export const PAIRS = allPairs(AXES).filter((pair) => holds(tested(pair), pair));

export const PROMPTS = 2;

/** `files` gives the data and the plug-ins, as the row's transport names them. */
export function jobOf(row, files) {
  const lora = row.trained === "LoRA";
  // One update moves the log-probs by far more than rounding does.
  const optimizer = { type: row.optimizer, learningRate: lora ? 0.01 : 0.002 };
  const sft = {
    data: { path: files.rows, fields: { reply: "gold" } },
    steps: 2,
    batch: 2,
    optimizer,
  };
  const environment = {
    path: files.plugin("again.mjs"),
    maxTurns: 2,
    maxTokens: 120,
    history: row.turns === "episodes",
  };
  return {
    model: {
      name: JOB.model,
      quantize: row.base === "4-bit base" ? "nf4" : null,
    },
    precision: row.precision,
    engine: { threads: 1 },
    data: { train: files.rows, eval: files.rows },
    rewards: [{ path: files.plugin("noise.py"), timeoutSeconds: 1000 }],
    environment: row.turns === "one turn" ? null : environment,
    sampling: { maxTokens: 4 },
    eval: { limit: 2 },
    sft: row.stages === "GRPO" ? null : sft,
    steps: row.stages === "SFT alone" ? 0 : 3,
    batch: {
      prompts: PROMPTS,
      replies: 4,
      minibatchReplies: row.updates === "minibatches" ? 4 : null,
    },
    loss: { type: row.loss, beta: row.kl === "KL" ? 0.05 : 0 },
    lora: lora ? { rank: 4 } : null,
    optimizer,
    rollouts: {
      pool: row.sampler === "engine" ? null : row.sampler,
      maxStaleness: row.staleness === "stale" ? 1 : 0,
    },
    checkpoint: { every: 1, keep: 10 },
  };
}
