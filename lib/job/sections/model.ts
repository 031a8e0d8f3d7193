/** The base model, and how the engine runs it. */

import { z } from "zod";
import { DEVICES } from "../../engine/options.ts";
import { count, orShort, text } from "./forms.ts";

export function expandModel(value: unknown): unknown {
  return typeof value === "string" ? { name: value } : value;
}

export const model = z.strictObject({
  name: text.describe("A Hub id or a folder."),
  revision: text
    .nullable()
    .default(null)
    .describe("A Hub branch, tag or commit. Null takes `main`."),
  context: count
    .nullable()
    .default(null)
    .describe("The most tokens of prompt plus reply. Null takes the model's."),
  quantize: z
    .enum(["nf4"])
    .nullable()
    .default(null)
    .describe(
      "`nf4` keeps the layers' matrices at 4 bits, under LoRA. A bitsandbytes checkpoint needs no setting.",
    ),
});

const engine = z
  .strictObject({
    threads: count.max(1024).describe("Threads for tensor work."),
    kernels: z
      .enum(["amx", "avx512", "avx2", "none", "gpu"])
      .describe(
        "The CPU kernels. `none` is plain XLA. `gpu` is what a GPU runs, and on a CPU rehearses that.",
      ),
    microBatchTokens: count.describe("The most tokens in one backward pass."),
    recompute: z
      .boolean()
      .describe("Run layers again in the backward pass, to save memory."),
    cacheTokens: count.describe("The most tokens in the KV cache."),
    memoryGigabytes: z
      .number()
      .positive()
      .describe(
        "Plan for so many GB, not for what is free, in memory or on the GPU. On a cluster it can only be less.",
      ),
  })
  .partial();

export const modelOptions = {
  model: orShort(expandModel, model),
  device: z
    .enum(DEVICES)
    .default("auto")
    .describe(
      "`auto` takes an NVIDIA GPU if one is usable, and says which it chose. On a cluster this is the learner's.",
    ),
  precision: z
    .enum(["bf16", "float32"])
    .default("bf16")
    .describe("Of the weights in products. Sums are always float32."),
  engine: engine.prefault({}),
};
