/**
 * Tokens a second in decoding, against `llama-batched-bench` at 16-bit weights. No
 * two replies share a token, and the prompts' time is left out on both sides.
 * Cohort also draws each token and takes its log-prob, which the peer does not.
 */

import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { at, range } from "../lib/arrays.ts";
import { startEngine } from "../lib/engine/start.ts";
import { findProgram } from "../test/programs.ts";
import { cohortCommand } from "./cohort.ts";
import { quickstartModel } from "./model.ts";
import type { Part } from "./part.ts";
import { runProcess } from "./process.ts";
import { table } from "./report.ts";
import { savedMeasurement } from "./saved.ts";
import { withScratchFolder } from "./scratch.ts";

const REPLIES = [8, 64];
const PROMPT_TOKENS = 16;
const REPLY_TOKENS = 64;

/** By setting, tokens a second for each of `REPLIES`. */
type Rates = Record<string, number[]>;

async function cohortRates(folder: string): Promise<number[]> {
  const engine = await startEngine({
    folder,
    precision: "bf16",
    longestSequence: PROMPT_TOKENS + REPLY_TOKENS + 1,
  });
  async function seconds(replies: number, maxTokens: number): Promise<number> {
    const requests = range(replies).map((seed) => ({
      promptIds: range(PROMPT_TOKENS).map((i) => 1000 + 50 * seed + i),
      seeds: [seed],
      temperature: 1,
      maxTokens,
      stopIds: [],
    }));
    const start = performance.now();
    await engine.sample(null, requests);
    return (performance.now() - start) / 1000;
  }
  try {
    const rates: number[] = [];
    for (const replies of REPLIES) {
      // Both shapes are compiled first, as llama.cpp warms up.
      for (const tokens of [1, REPLY_TOKENS + 1])
        await seconds(replies, tokens);
      const prompts = await seconds(replies, 1);
      const whole = await seconds(replies, REPLY_TOKENS + 1);
      rates.push((replies * REPLY_TOKENS) / (whole - prompts));
    }
    return rates;
  } finally {
    await engine.close();
  }
}

async function llamaRates(
  program: string,
  model: string,
  scratch: string,
): Promise<Rates> {
  const rates: Rates = {};
  for (const dtype of ["float16", "bfloat16"]) {
    const out = join(scratch, dtype);
    const format = ["--format", "gguf", "--dtype", dtype, "--no-compare"];
    await cohortCommand(["export", model, ...format, "--out", out]);
    const files = readdirSync(out).filter((name) => name.endsWith(".gguf"));
    for (const flash of ["on", "off"]) {
      const { stdout } = await runProcess(program, [
        ...["-m", join(out, at(files, 0)), "--output-format", "jsonl"],
        ...["-t", String(availableParallelism()), "-fa", flash],
        ...["-c", String(Math.max(...REPLIES) * 256)],
        ...["-npp", String(PROMPT_TOKENS), "-ntg", String(REPLY_TOKENS)],
        ...["-npl", REPLIES.join()],
      ]);
      rates[`llama.cpp, ${dtype}, flash attention ${flash}`] = stdout
        .split("\n")
        .filter((line) => line.startsWith("{"))
        .map((line) => JSON.parse(line).speed_tg);
    }
  }
  return rates;
}

export const decoding: Part = async ({ python, reusePeer }) => {
  console.error("Timing decoding");
  const model = await quickstartModel();
  const Cohort = await cohortRates(model);
  let peer: Rates = {};
  if (python) {
    const program = await findProgram(
      "llama-batched-bench",
      "llama.cpp=*=cpu*",
    );
    const key = [program, REPLIES, PROMPT_TOKENS, REPLY_TOKENS];
    peer = await savedMeasurement(
      { name: "llama", key, reuse: reusePeer },
      () => withScratchFolder((scratch) => llamaRates(program, model, scratch)),
    );
  }
  const figures = { Cohort, ...peer };
  const text = table([
    ["Tokens a second", ...REPLIES.map((replies) => `${replies} replies`)],
    ...Object.entries(figures).map(([name, rates]) => [
      name,
      ...rates.map((rate) => rate.toFixed(0)),
    ]),
  ]);
  const targets = REPLIES.map((replies, i) => ({
    name: `decoding: ${replies} replies, over llama.cpp's best`,
    ratio:
      at(Cohort, i) /
      Math.max(...Object.values(peer).map((rates) => at(rates, i))),
    least: 1,
  }));
  return { text, figures, targets: python ? targets : [] };
};
