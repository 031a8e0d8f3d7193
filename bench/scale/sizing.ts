/** The tables of docs/sizing.md, and how the runs of two shapes bear their formulas out. */

import { join } from "node:path";
import type { Architecture } from "../../lib/model/architecture.ts";
import type { Target } from "../part.ts";
import {
  type Arithmetic,
  arithmeticOf,
  cacheBytes,
  memoryOf,
  type Setting,
  versionBytes,
  workersPerLearner,
} from "./costs.ts";
import { type Size, tokensOf } from "./jobs.ts";
import { type ModelName, writeConfig } from "./models.ts";
import {
  gigabytes,
  grouped,
  megabytes,
  type Result,
  type Row,
  tableOf,
} from "./result.ts";
import { SHAPES, type ShapeRun, shapeRun } from "./shapes.ts";

type Model = Architecture & { name: ModelName };
type Cell = Row<Model>[1];
/** A run, and what the formulas say of it. */
type Checked = ShapeRun & Arithmetic & { versionBytes: number };

const MODELS = ["Qwen3-0.6B", "Qwen3-4B", "Qwen3-8B"] as const;

const STEP: Size = {
  prompts: 8,
  replies: 8,
  promptTokens: 256,
  replyTokens: 1024,
};

const LORA: Setting = {};
const ALL: Setting = { allWeights: true };

const perToken =
  (key: keyof Arithmetic, setting: Setting): Cell =>
  (model) =>
    (arithmeticOf(model, STEP, setting)[key] / tokensOf(STEP) / 1e9).toFixed(2);
const peak =
  (setting: Setting): Cell =>
  (model) =>
    gigabytes(memoryOf(model, STEP, setting).peak);
const workers =
  (setting: Setting, balance: number): Cell =>
  (model) =>
    workersPerLearner(arithmeticOf(model, STEP, setting), balance).toFixed(1);

const TABLES: Record<string, Row<Model>[]> = {
  "For each token": [
    ["Sampling, GFLOP", perToken("samplingFlops", LORA)],
    ["Sampling, GB read", perToken("samplingBytes", LORA)],
    ["Learning LoRA, GFLOP", perToken("learningFlops", LORA)],
    ["Learning all weights, GFLOP", perToken("learningFlops", ALL)],
    ["KV cache, kB", (model) => grouped(cacheBytes(model, STEP) / 1e3)],
  ],
  Memory: [
    ["Learner, LoRA", peak(LORA)],
    ["- on a 4-bit base", peak({ quantize: "nf4" })],
    [
      "- and with `engine.recompute`",
      peak({ quantize: "nf4", recompute: true }),
    ],
    ["Learner, all weights", peak(ALL)],
    ["- with `adamw8bit`", peak({ ...ALL, optimizer: "adamw8bit" })],
    ["Worker", peak({ role: "worker" })],
    ["- on a 4-bit base", peak({ role: "worker", quantize: "nf4" })],
  ],
  "To each worker, each step": [
    ["LoRA", (model) => megabytes(versionBytes(model, STEP, LORA))],
    ["All weights", (model) => gigabytes(versionBytes(model, STEP, ALL))],
  ],
  "Workers for each learner": [10, 300].flatMap((balance): Row<Model>[] => [
    [`Balance ${balance}, LoRA`, workers(LORA, balance)],
    [`Balance ${balance}, all weights`, workers(ALL, balance)],
  ]),
};

const MEASURED: Row<Checked>[] = [
  ["Measured", ({ model }) => model],
  ["GFLOP a token", (run) => (run.flops / tokensOf(run) / 1e9).toFixed(2)],
  [
    "Learning, GFLOP in a core's second",
    (run) => grouped(run.learningFlops / run.seconds.learning / 1e9),
  ],
  [
    "Sampling's time over learning's",
    ({ seconds }) => (seconds.sampling / seconds.learning).toFixed(1),
  ],
  ["Balance", (run) => grouped(balanceOf(run))],
];

export async function calculateSizing(folder: string): Promise<Result> {
  const modelOf = async (name: ModelName): Promise<Model> => ({
    ...(await writeConfig(join(folder, name), name)),
    name,
  });
  const models = await Promise.all(MODELS.map(modelOf));
  const tables = Object.entries(TABLES).map(([title, rows]) =>
    tableOf(models, [[title, ({ name }) => name], ...rows]),
  );
  const runs: Checked[] = [];
  for (const name of SHAPES) {
    const run = await shapeRun(name, { reuse: true });
    const model = await modelOf(name);
    runs.push({
      ...run,
      ...arithmeticOf(model, run, { quantize: run.quantize }),
      versionBytes: versionBytes(model, run, LORA),
    });
  }
  const { prompts, replies, promptTokens, replyTokens } = STEP;
  const heading = `Calculated, for a step of ${prompts} prompts of ${promptTokens} tokens, each with ${replies} replies of ${grouped(replyTokens)}.`;
  return {
    blocks: [heading, ...tables, tableOf(runs, MEASURED)],
    targets: runs.flatMap(errorsOf),
  };
}

/** The one at which `workersPerLearner` gives the measured ratio. */
function balanceOf(run: Checked): number {
  const { seconds, learningFlops, samplingFlops, samplingBytes } = run;
  const ratio = seconds.sampling / seconds.learning;
  return (ratio * learningFlops - samplingFlops) / samplingBytes;
}

function errorsOf(run: Checked): Target[] {
  const error = (what: string, ratio: number, most: number): Target => ({
    name: `${run.model}: the error of the calculated ${what}`,
    ratio: Math.abs(ratio - 1),
    most,
  });
  const flops = run.samplingFlops + run.learningFlops;
  return [
    error("peak", run.estimateBytes / run.peakBytes, 0.25),
    error("operations", flops / run.flops, 0.02),
    error("traffic", run.versionBytes / run.adapterBytes, 0.01),
  ];
}
