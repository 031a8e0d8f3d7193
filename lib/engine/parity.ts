/**
 * A quick proof that a device computes what it should: a small random model
 * samples, learns and is updated there in bf16, and again on the CPU in float32.
 */

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { at, range, sum } from "../arrays.ts";
import { type Adapter, initialAdapter } from "../model/adapter.ts";
import { weightList } from "../model/architecture.ts";
import { readArchitecture } from "../model/config.ts";
import { toBfloat16 } from "../model/floats.ts";
import { writeSafetensors } from "../model/safetensors-writer.ts";
import { WEIGHTS_FILE } from "../model/weights.ts";
import type { OnProgress } from "../progress.ts";
import { randomStream } from "../random.ts";
import type { Device, Engine, EngineOptions, Sequence } from "./engine.ts";
import { startEngine } from "./start.ts";

/** Each is the distance from the reference, as a share of the reference's size. */
export type Parity = Record<
  "sampling" | "scoring" | "gradient" | "update",
  number
>;

/** Four times what bf16 costs the GPU's programs on a CPU. A wrong result is near 1. */
export const PARITY_TOLERANCE = 0.1;

const CONFIG = {
  model_type: "llama",
  num_hidden_layers: 2,
  hidden_size: 64,
  num_attention_heads: 4,
  num_key_value_heads: 2,
  intermediate_size: 128,
  vocab_size: 512,
  max_position_embeddings: 512,
  rms_norm_eps: 1e-5,
};
/** Longer than a block of attention. */
const PROMPT = range(300).map((i) => (i * i) % CONFIG.vocab_size);
/** With so large an epsilon, a step is smooth in the gradient, and can be compared. */
const STEP = {
  learningRate: 0.1,
  betas: [0.9, 0.999] as [number, number],
  epsilon: 1,
  weightDecay: 0,
  maxGradNorm: 1,
};

export async function measureParity(
  device: Device,
  onProgress?: OnProgress,
): Promise<Parity> {
  const folder = mkdtempSync(join(tmpdir(), "cohort-parity-"));
  const engines: Engine[] = [];
  async function start(options: Partial<EngineOptions>): Promise<Engine> {
    const usual = { folder, longestSequence: 512, onProgress };
    engines.push(
      await startEngine({ precision: "bf16", ...usual, ...options }),
    );
    return at(engines, engines.length - 1);
  }
  try {
    const adapter = writeModel(folder);
    const engine = await start({ device });
    await engine.loadAdapter("policy", adapter);
    const request = { promptIds: PROMPT, temperature: 1, stopIds: [] };
    const groups = await engine.sample("policy", [
      { ...request, seeds: range(4), maxTokens: 8 },
    ]);
    const sequences = at(groups, 0).map(({ ids }) => ({
      ids: [...PROMPT, ...ids],
      mask: [...PROMPT.map(() => 0), ...ids.map(() => 1)],
    }));
    const actual = await learn(engine, adapter, sequences);
    // Within the runtime that the device has, and with none of our kernels.
    const plan = { kernels: device === "gpu" ? "gpu" : "none" } as const;
    const plain = await start({ device: "cpu", precision: "float32", plan });
    const expected = await learn(plain, adapter, sequences);
    const sampled = at(groups, 0).flatMap(({ logprobs }) => [...logprobs]);
    return {
      sampling: distance(sampled, expected.scores),
      scoring: distance(actual.scores, expected.scores),
      gradient: distance(actual.gradient, expected.gradient),
      update: distance(actual.change, expected.change),
    };
  } finally {
    await Promise.all(engines.map((engine) => engine.close()));
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Gives an adapter that changes the model. */
function writeModel(folder: string): Adapter {
  writeFileSync(join(folder, "config.json"), JSON.stringify(CONFIG));
  const architecture = readArchitecture(folder);
  const random = randomStream(0);
  const tensors = weightList(architecture).map(({ name, shape, kind }) => {
    const length = shape.reduce((a, b) => a * b);
    const values = Float32Array.from({ length }, () =>
      kind === "vector" ? 1 : (random() - 0.5) / 1.5,
    );
    return [name, { dtype: "BF16", shape, bytes: toBfloat16(values) }];
  });
  writeSafetensors(join(folder, WEIGHTS_FILE), Object.fromEntries(tensors));
  const adapter = initialAdapter(architecture, { rank: 8, alpha: 8 }, 0);
  const layers = adapter.layers.map((layer) =>
    layer.map((value) => value || (random() - 0.5) / 5),
  );
  return { ...adapter, layers };
}

async function learn(
  engine: Engine,
  adapter: Adapter,
  sequences: Sequence[],
): Promise<Record<"scores" | "gradient" | "change", number[]>> {
  const joined = (parts: Float32Array[]): number[] =>
    parts.flatMap((part) => [...part]);
  const trainer = await engine.startTraining(adapter);
  const scores: Float32Array[] = [];
  await trainer.backward(sequences, 1, ({ logprobs }, index) => {
    scores[index] = logprobs;
    return logprobs.map(() => -1);
  });
  const gradient = joined(await trainer.gradient());
  await trainer.update(STEP);
  const before = joined(adapter.layers);
  const after = joined((await trainer.adapter()).layers);
  const change = after.map((value, i) => value - at(before, i));
  return { scores: joined(scores), gradient, change };
}

function distance(actual: number[], expected: number[]): number {
  const errors = expected.map((value, i) => (at(actual, i) - value) ** 2);
  return Math.sqrt(sum(errors) / sum(expected.map((value) => value ** 2)));
}
