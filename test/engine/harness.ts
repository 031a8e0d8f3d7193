/** Runs the engine's parts in the test's own process, so that they can be mixed. */

import { resolve } from "node:path";
import { expect } from "vitest";
import { connect } from "../../lib/engine/connect.ts";
import { eager } from "../../lib/engine/executor.ts";
import { Host } from "../../lib/engine/host.ts";
import { Model } from "../../lib/engine/model.ts";
import { choosePrimitives } from "../../lib/engine/primitives/choose.ts";
import { Compiler } from "../../lib/engine/xla/compiler.ts";
import { loadTensorFlow } from "../../lib/engine/xla/tensorflow.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { lazySpeller } from "../../lib/model/tokenizer.ts";
import { openWeights } from "../../lib/model/weights.ts";
import { randomStream } from "../../lib/random.ts";
import { ensureRuntime } from "../../lib/setup/runtime.ts";
import { TESTED_KERNELS } from "./kernels.ts";

// An odd number, so that work never divides evenly.
process.env.COHORT_KERNEL_THREADS = "3";
process.env.CUDA_VISIBLE_DEVICES = "-1";
process.env.TF_CPP_MIN_LOG_LEVEL = "2";
process.env.TF_ENABLE_ONEDNN_OPTS = "0";
export const KERNELS = TESTED_KERNELS;
for (const kernels of KERNELS) loadTensorFlow(await ensureRuntime({ kernels }));

/** Whether its products and attention are XLA's, which round by the batch's shape. */
export const isPlain = (kernels) => kernels === "none" || kernels === "gpu";

export const modelFolder = (family) =>
  resolve(import.meta.dirname, "../fixtures/models", family);

/** `kernels: "eager"` is the reference: TensorFlow.js ops, one at a time. */
export function localEngine(
  family,
  kernels,
  precision = "float32",
  { quantize = null, onCompile, ...plan } = {},
) {
  const architecture = readArchitecture(modelFolder(family));
  const file = openWeights(modelFolder(family));
  const model = new Model(file, {
    architecture,
    precision,
    quantize,
    plan: {
      microBatchTokens: 512,
      recompute: false,
      cacheTokens: 2048,
      ...plan,
    },
    executor: kernels === "eager" ? eager : new Compiler(onCompile),
    ops: choosePrimitives(kernels === "eager" ? "none" : kernels, precision),
    spell: lazySpeller(modelFolder(family)),
  });
  file.close();
  const host = new Host(model);
  const engine = connect(async (method, ...rest) => host[method](...rest), {});
  return { engine, model, architecture };
}

/** Unlike a new adapter, it changes the model. */
export function randomAdapter(architecture, seed, rank = 5) {
  const adapter = initialAdapter(architecture, { rank, alpha: 7 }, seed);
  const random = randomStream(seed);
  const layers = adapter.layers.map((layer) =>
    layer.map((value) => value || (random() - 0.5) / 5),
  );
  return { ...adapter, layers };
}

export function randomIds(seed, length, vocab = 250) {
  const random = randomStream(seed);
  return Array.from({ length }, () => Math.floor(random() * vocab));
}

export const asSequence = (prompt, reply) => ({
  ids: [...prompt, ...reply],
  mask: [...prompt.map(() => 0), ...reply.map(() => 1)],
});

/** The largest error, as a share of the largest expected value. */
export function relativeError(actual, expected) {
  expect(actual.length).toBe(expected.length);
  let error = 0;
  let scale = Number.MIN_VALUE;
  for (let i = 0; i < expected.length; i++) {
    error = Math.max(error, Math.abs(actual[i] - expected[i]));
    scale = Math.max(scale, Math.abs(expected[i]));
  }
  return error / scale;
}

export const joined = (arrays) => arrays.flatMap((array) => [...array]);
