/** Each recipe's small preset, shrunk to a checkpoint of two layers that reads bytes. */

import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { MODELS, workspace } from "../end-to-end/workspace.ts";

const { path, read, write, lines, json } = workspace();

// A byte is a token here, so prompts need a longer context than the checkpoint has.
cpSync(join(MODELS, "qwen2"), path("model"), { recursive: true });
const config = JSON.parse(read("model/config.json"));
write(
  "model/config.json",
  JSON.stringify({ ...config, max_position_embeddings: 8192 }),
);

const sums = range(12).map((i) => ({
  question: `What is ${i} + 1?`,
  answer: `${i} + 1 = <<${i}+1=${i + 1}>>${i + 1}\n#### ${i + 1}`,
  prompt: `What is ${i} + 1?`,
  solution: `${i + 1}`,
}));
write("sums.jsonl", sums.map((row) => JSON.stringify(row)).join("\n"));

async function trained(recipe, options) {
  const job = {
    extends: `${recipe}/small`,
    model: "./model",
    steps: 2,
    ...options,
  };
  write(`${recipe}.json`, JSON.stringify(job));
  const summary = await json("train", `${recipe}.json`, "--out", recipe);
  const steps = lines(`${recipe}/metrics.jsonl`);
  expect(steps.map(({ rewardErrors }) => rewardErrors)).toEqual([0, 0]);
  expect(
    steps.some(({ flatShare, gradNorm }) => flatShare < 1 && gradNorm > 0),
  ).toBe(true);
  return { summary, steps, evals: lines(`${recipe}/evals.jsonl`) };
}

/** Enough for random weights to learn a format's spelling. */
const warmUp = (rows) => ({
  data: { options: { rows, slips: 0.2 } },
  batch: 2,
  passes: 1,
  optimizer: { learningRate: 0.01 },
});

/** A chat template that shows only `prompt`, a Jinja expression, before the reply. */
const showing = (prompt) => ({
  text: `{{ ${prompt} }}:
{%- for reply in messages[2:] %}{{ reply.content }}{{ eos_token }}{% endfor %}`,
});

test("gsm8k trains all weights, in minibatches", async () => {
  const data = { path: "sums.jsonl", convert: "gsm8k" };
  const { summary, steps } = await trained("gsm8k", {
    data: { train: data, eval: null, heldOut: 4, system: "Tags." },
    // These weights cannot carry a format over to questions unlike the warm-up's.
    template: showing("messages[0].content"),
    sft: warmUp(240),
    lora: null,
    batch: { replies: 16, minibatchReplies: 32 },
    sampling: { maxTokens: 24, temperature: 1 },
  });
  expect(steps.map(({ updates }) => updates)).toEqual([4, 8]);
  expect(summary.rewardPartsBefore["gsm8k/format"]).toBe(0);
  expect(summary.rewardPartsAfterSft["gsm8k/format"]).toBeGreaterThan(0);
});

test("arithmetic evaluates by sampling and greedily", async () => {
  const options = { largest: 2, largestFactor: 2 };
  const { evals } = await trained("arithmetic", {
    data: { train: { options }, eval: { options: { ...options, rows: 8 } } },
    batch: { replies: 32 },
    sampling: { topP: 1, temperature: 2 },
    lora: { dropout: 0.05 },
  });
  expect(evals.map(({ scores }) => Object.keys(scores))).toEqual(
    Array(2).fill(expect.arrayContaining(["accuracy", "greedy"])),
  );
});

test("dapo-math goes from SFT to GRPO, and answers its showcase", async () => {
  const { summary } = await trained("dapo-math", {
    data: {
      train: { path: "sums.jsonl", convert: "dapo-math" },
      system: "Tags.",
      heldOut: 2,
      maxPromptTokens: { percentile: 90 },
    },
    sft: warmUp(200),
    lora: null,
    sampling: { maxTokens: 64 },
  });
  expect(summary.rewardPartsAfterSft.tags).toBeGreaterThan(
    summary.rewardPartsBefore.tags,
  );
  expect(summary.showcase.map(({ reply }) => typeof reply)).toEqual(
    Array(3).fill("string"),
  );
});

test("negotiation trains on states, and is evaluated on whole games", async () => {
  const { summary } = await trained("negotiation", {
    data: { eval: { options: { rows: 2 } } },
    // The turn alone, since these weights cannot use the rest and it takes time.
    template: showing('messages[1].content.split("\\n")[1]'),
    sft: warmUp(400),
    lora: null,
    batch: { prompts: 2 },
    sampling: { maxTokens: 96, temperature: 0.7 },
  });
  expect(summary.rewardBefore).toBe(-0.5);
  const games = await json(
    ...["eval", "negotiation/games", "--model", "negotiation"],
    ...["--set", "eval.limit=1", "--set", "environment.maxTurns=2"],
  );
  expect(Object.keys(games.rewardParts)).toEqual(["final", "moves"]);
});
