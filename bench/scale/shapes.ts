/** One LoRA step, from loading to saving, on random weights of a real model's shape. */

import { stat } from "node:fs/promises";
import { join } from "node:path";
import type { Quantize } from "../../lib/engine/options.ts";
import { estimatedPeak } from "../cohort.ts";
import { savedMeasurement } from "../saved.ts";
import { withScratchFolder } from "../scratch.ts";
import { fullStep, type Size, sizedJob, writePrompts } from "./jobs.ts";
import { type ModelName, writeRandomModel } from "./models.ts";
import { lastStepSeconds, trainProbed } from "./probed.ts";
import { gigabytes, grouped, type Result, tableOf } from "./result.ts";

interface Case extends Size {
  quantize: Quantize;
  mostBytes: number;
}

export interface ShapeRun extends Case {
  model: Shape;
  peakBytes: number;
  /** What a dry run foretells of `peakBytes`. */
  estimateBytes: number;
  adapterBytes: number;
  /** As the engine counted them. */
  flops: number;
  /** The engine's processor time. */
  seconds: ReturnType<typeof lastStepSeconds>;
}

/** With so short a prompt, the two share next to nothing, and every token has a loss. */
const twoSequences = (tokens: number): Size => ({
  prompts: 1,
  replies: 2,
  promptTokens: 1,
  replyTokens: tokens - 1,
});

const CASES = {
  "Qwen3-0.6B": { quantize: null, ...twoSequences(2048), mostBytes: 6e9 },
  "Qwen3-4B": { quantize: "nf4", ...twoSequences(128), mostBytes: 8e9 },
} satisfies Partial<Record<ModelName, Case>>;

type Shape = keyof typeof CASES;

export const SHAPES = Object.keys(CASES) as Shape[];

export async function measureShape(model: Shape): Promise<Result> {
  const run = await shapeRun(model, { reuse: false });
  const tokens = grouped(run.promptTokens + run.replyTokens);
  const figures = tableOf(
    [run],
    [
      ["", () => model],
      ["Base weights", ({ quantize }) => quantize ?? "bf16"],
      ["Sequences", ({ replies }) => `${replies} x ${tokens}`],
      ["Peak memory", ({ peakBytes }) => gigabytes(peakBytes)],
      ["A dry run's estimate", ({ estimateBytes }) => gigabytes(estimateBytes)],
      ["Processor time: sampling", (r) => `${grouped(r.seconds.sampling)} s`],
      ["Processor time: learning", (r) => `${grouped(r.seconds.learning)} s`],
    ],
  );
  const name = `${model}: peak memory over ${gigabytes(run.mostBytes)}`;
  return {
    blocks: [figures],
    targets: [{ name, ratio: run.peakBytes / run.mostBytes, most: 1 }],
  };
}

/** `reuse` takes this machine's last run, if it has one. */
export function shapeRun(
  model: Shape,
  { reuse }: { reuse: boolean },
): Promise<ShapeRun> {
  return savedMeasurement(
    { name: "shape", key: [model, CASES[model]], reuse },
    () => withScratchFolder((folder) => measure(folder, model)),
  );
}

async function measure(folder: string, model: Shape): Promise<ShapeRun> {
  console.error(`Training a random ${model}`);
  const given = CASES[model];
  const name = join(folder, "model");
  await writeRandomModel(name, model);
  const job = sizedJob(given, {
    model: { name, quantize: given.quantize },
    data: { train: await writePrompts(folder, "train", [given.promptTokens]) },
  });
  const estimateBytes = await estimatedPeak(folder, job);
  const run = await trainProbed(folder, job);
  const adapter = join(folder, "run", "final", "adapter_model.safetensors");
  return {
    ...given,
    model,
    peakBytes: run.peakMemoryBytes,
    estimateBytes,
    adapterBytes: (await stat(adapter)).size,
    flops: fullStep(run, given).usefulFlops,
    seconds: lastStepSeconds(run),
  };
}
