/** Chooses threads, kernels and a memory plan for a model on this machine. */

import { readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { InputError } from "../errors.ts";
import type { Architecture } from "../model/architecture.ts";
import { supportedKernels } from "../setup/processor.ts";
import type { EngineOptions, EnginePlan, Kernels } from "./engine.ts";
import { layerWeightCount } from "./flops.ts";

export interface Machine {
  cores: number;
  memoryBytes: number;
  /** Best first. */
  kernels: Kernels[];
}

/** Room in a micro-batch for the replies that share the longest prompt. */
const REPLY_ROWS = 1536;
/** Decoding is at full speed by this many replies at once. */
const AMPLE_REPLIES = 64;
const AMPLE_CACHE_BYTES = 2 ** 30;

/** What this process may use, container limits included. */
export function thisMachine(): Machine {
  return {
    cores: Math.min(availableParallelism(), cpuQuota()),
    memoryBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity),
    kernels: supportedKernels(),
  };
}

function cpuQuota(): number {
  try {
    const [quota, period] = readFileSync(
      "/sys/fs/cgroup/cpu.max",
      "utf8",
    ).split(" ");
    return Math.ceil(Number(quota) / Number(period)) || Infinity;
  } catch {
    return Infinity;
  }
}

/** It goes by the machine's size, not by what is free now, so it is repeatable. */
export function choosePlan(
  architecture: Architecture,
  { precision, longestSequence, plan = {} }: Omit<EngineOptions, "folder">,
  machine: Machine,
): EnginePlan {
  const kernels = plan.kernels ?? machine.kernels[0] ?? "none";
  if (!machine.kernels.includes(kernels)) {
    throw new InputError(
      `engine.kernels is ${kernels}, which this processor cannot run. Use ${machine.kernels.join(" or ")}.`,
    );
  }
  const { layers, hidden, heads, kvHeads, headDim, mlp, vocab, tiedHead } =
    architecture;
  const valueBytes = precision === "bf16" ? 2 : 4;
  const weightBytes =
    valueBytes *
    (layers * layerWeightCount(architecture) +
      (tiedHead ? 1 : 2) * vocab * hidden);
  // The cache and the activations take turns in half of what the weights leave.
  const budget = Math.max(0, machine.memoryBytes - weightBytes) / 2;

  // A layer keeps its input and the results of its products and attention.
  const mlpBytes = kernels === "none" ? 4 : valueBytes;
  const keptBytes =
    layers * (8 * (hidden + (heads + kvHeads) * headDim) + 2 * mlp * mlpBytes);
  const rowsThatFit = Math.floor(budget / keptBytes);
  // Plain XLA's attention costs the square of a micro-batch's rows.
  const replyRows = kernels === "none" ? REPLY_ROWS / 3 : REPLY_ROWS;
  const microBatchTokens =
    plan.microBatchTokens ??
    Math.min(longestSequence + replyRows, Math.max(256, rowsThatFit));

  const slotBytes = valueBytes * layers * 2 * kvHeads * headDim;
  const ampleSlots = Math.max(
    AMPLE_CACHE_BYTES / slotBytes,
    AMPLE_REPLIES * longestSequence,
  );
  const slots = Math.floor(Math.min(budget / slotBytes, ampleSlots));
  return {
    threads: plan.threads ?? machine.cores,
    kernels,
    microBatchTokens,
    recompute:
      plan.recompute ??
      Math.max(microBatchTokens, longestSequence) > rowsThatFit,
    cacheTokens: plan.cacheTokens ?? Math.max(slots, longestSequence),
  };
}
