/**
 * Prints the resident bytes of a model's layers and of AdamW's state, in each of
 * their forms. It runs in a process of its own, whose allocator gives back every
 * large block at once, so a difference of two readings is what was kept.
 */

import { setTimeout as sleep } from "node:timers/promises";
import { at } from "../../lib/arrays.ts";
import { dispose } from "../../lib/engine/executor.ts";
import { Model } from "../../lib/engine/model.ts";
import { Optimizer } from "../../lib/engine/optimizers/optimizer.ts";
import type { Quantize } from "../../lib/engine/options.ts";
import { thisMachine } from "../../lib/engine/plan.ts";
import { choosePrimitives } from "../../lib/engine/primitives/choose.ts";
import { Compiler } from "../../lib/engine/xla/compiler.ts";
import {
  loadTensorFlow,
  type Tensor,
  tf,
} from "../../lib/engine/xla/tensorflow.ts";
import { optimizer as optimizerSchema } from "../../lib/job/sections/optimizer.ts";
import { weightList } from "../../lib/model/architecture.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { openWeights } from "../../lib/model/weights.ts";
import { ensureRuntime } from "../../lib/setup/runtime.ts";

export type Resident = Record<"bf16" | "nf4" | "adamw" | "adamw8bit", number>;

const folder = at(process.argv, 2);
const kernels = at(thisMachine().kernels, 0);
loadTensorFlow(await ensureRuntime({ kernels }));
const architecture = readArchitecture(folder);

async function residentBytes(): Promise<number> {
  // Buffers are freed a moment after the collection that finds them dead.
  for (let round = 0; round < 3; round++) {
    globalThis.gc?.();
    await sleep(100);
  }
  return process.memoryUsage.rss();
}

async function freedBy(dispose: () => void): Promise<number> {
  const before = await residentBytes();
  dispose();
  return before - (await residentBytes());
}

function load(quantize: Quantize): Model {
  const file = openWeights(folder);
  const model = new Model(file, {
    architecture,
    precision: "bf16",
    quantize,
    plan: { microBatchTokens: 1, recompute: false, cacheTokens: 1 },
    executor: new Compiler(),
    ops: choosePrimitives(kernels, "bf16"),
    spell: () => "",
  });
  file.close();
  return model;
}

function layerBytes(model: Model): Promise<number> {
  return freedBy(() => dispose(model.weights.layers));
}

/** After one update of all weights. */
async function stateBytes(model: Model, type: string): Promise<number> {
  const parameters = weightList(architecture).map(({ name, shape }) => ({
    name,
    shape,
    matrices: [],
    decays: true,
  }));
  const weights = parameters.map(({ shape }) => tf.fill(shape, 1));
  const optimizer = new Optimizer(model, parameters);
  const gradient = (i: number): Tensor =>
    tf.fill(at(parameters, i).shape, 1e-3);
  optimizer.update(weights, gradient, optimizerSchema.parse(type), 1);
  dispose(weights);
  return freedBy(() => optimizer.dispose());
}

const model = load(null);
const resident: Resident = {
  bf16: await layerBytes(model),
  nf4: await layerBytes(load("nf4")),
  adamw: await stateBytes(model, "adamw"),
  adamw8bit: await stateBytes(model, "adamw8bit"),
};
console.log(JSON.stringify(resident));
