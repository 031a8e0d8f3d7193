/**
 * The engine's process. It loads the model that its first call describes, then
 * answers its parent's calls, and ends when the parent does.
 */

import { readArchitecture } from "../model/config.ts";
import { lazySpeller } from "../model/tokenizer.ts";
import { openWeights } from "../model/weights.ts";
import type { EngineUsage, Kernels } from "./engine.ts";
import { Host } from "./host.ts";
import { Model } from "./model.ts";
import { choosePrimitives } from "./primitives/choose.ts";
import { type Launch, serveCalls } from "./process.ts";
import { timeProducts } from "./time-products.ts";
import { Compiler } from "./xla/compiler.ts";
import {
  liveTensors,
  loadTensorFlow,
  requireDevice,
} from "./xla/tensorflow.ts";

const compiler = new Compiler();
let model: Model;
let host: Host;

function load({ runtime, folder, precision, quantize, plan }: Launch): void {
  loadTensorFlow(runtime);
  requireDevice(plan.device);
  const file = openWeights(folder);
  try {
    model = new Model(file, {
      architecture: readArchitecture(folder),
      precision,
      quantize,
      plan,
      executor: compiler,
      ops: choosePrimitives(plan.kernels, precision),
      spell: lazySpeller(folder),
    });
  } finally {
    file.close();
  }
  host = new Host(model);
}

function usage(): EngineUsage {
  return {
    peakMemoryBytes: process.resourceUsage().maxRSS * 1024,
    tokens: model.tokens,
    usefulFlops: model.usefulFlops,
    programs: compiler.programs,
    compileSeconds: compiler.compileSeconds,
    tensors: liveTensors(),
  };
}

serveCalls((method, parameters) => {
  if (method === "load") return load(parameters[0] as Launch);
  if (method === "usage") return usage();
  if (method === "timeProducts") {
    loadTensorFlow(parameters[0] as Launch["runtime"]);
    return timeProducts(choosePrimitives(parameters[1] as Kernels, "bf16"));
  }
  return Reflect.apply(host[method as keyof Host], host, parameters);
});
