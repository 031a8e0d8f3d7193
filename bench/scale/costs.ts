/** What a step of a given size costs, by the engine's own formulas. */

import { range, sum } from "../../lib/arrays.ts";
import { usefulFlops } from "../../lib/engine/flops.ts";
import {
  estimateMemory,
  type MemoryEstimate,
} from "../../lib/engine/memory/estimate.ts";
import { lastingMemory } from "../../lib/engine/memory/lasting.ts";
import { cacheSlotBytes } from "../../lib/engine/memory/passing.ts";
import type {
  OptimizerType,
  Workload,
} from "../../lib/engine/memory/workload.ts";
import type { Quantize } from "../../lib/engine/options.ts";
import { choosePlan, nf4Names } from "../../lib/engine/plan.ts";
import { adapterLayout, adapterShape } from "../../lib/model/adapter.ts";
import type { Architecture } from "../../lib/model/architecture.ts";
import type { Size } from "./jobs.ts";

/** What is left out is as in a job's defaults, on a cluster's learner. */
export interface Setting {
  role?: "learner" | "worker";
  quantize?: Quantize;
  allWeights?: boolean;
  optimizer?: OptimizerType;
  recompute?: boolean;
}

export interface Arithmetic {
  samplingFlops: number;
  learningFlops: number;
  /** Each decoding step reads the weights once, and every reply's cache. */
  samplingBytes: number;
}

/** In one layer, at a job's default rank. */
function adapterSize(architecture: Architecture): number {
  return adapterLayout(architecture, adapterShape({ rank: 16, alpha: 32 }))
    .size;
}

function workloadOf(
  architecture: Architecture,
  { prompts, replies, promptTokens, replyTokens }: Size,
  { role = "learner", quantize, allWeights, optimizer = "adamw" }: Setting,
): Workload {
  const groups = {
    count: prompts,
    replies,
    shared: 0,
    usualPrompt: promptTokens,
    longestPrompt: promptTokens,
    reply: replyTokens,
  };
  const base = {
    precision: "bf16",
    nf4: nf4Names(architecture, quantize),
  } as const;
  if (role === "worker") return { ...base, sampled: [groups], training: null };
  return {
    ...base,
    sampled: [],
    training: {
      adapterSize: allWeights ? null : adapterSize(architecture),
      optimizers: [optimizer],
      reference: "none",
      versions: 1,
      overlaps: false,
      batches: [groups],
    },
  };
}

/** Of the engine, on the plan that a CPU takes if it has memory to spare. */
export function memoryOf(
  architecture: Architecture,
  size: Size,
  setting: Setting,
): MemoryEstimate {
  const workload = workloadOf(architecture, size, setting);
  const plan = choosePlan(
    architecture,
    {
      precision: "bf16",
      longestSequence: size.promptTokens + size.replyTokens,
      plan: { recompute: setting.recompute },
      workload,
    },
    { cores: 1, memoryBytes: Infinity, kernels: ["avx2"] },
  );
  return estimateMemory(architecture, workload, plan);
}

export function cacheBytes(architecture: Architecture, size: Size): number {
  return cacheSlotBytes(architecture, workloadOf(architecture, size, {}));
}

/** What a worker fetches of each version: an adapter in float32, or all in bf16. */
export function versionBytes(
  architecture: Architecture,
  size: Size,
  { allWeights }: Setting,
): number {
  return allWeights
    ? lastingMemory(architecture, workloadOf(architecture, size, {})).weights
    : 4 * architecture.layers * adapterSize(architecture);
}

export function arithmeticOf(
  architecture: Architecture,
  size: Size,
  setting: Setting,
): Arithmetic {
  const { prompts, replies, promptTokens, replyTokens } = size;
  const reply = range(replyTokens - 1).map((i) => promptTokens + i);
  const group = {
    positions: [...range(promptTokens), ...range(replies).flatMap(() => reply)],
    headRows: 1 + replies * reply.length,
    adapterSize: setting.allWeights ? 0 : adapterSize(architecture),
    allWeights: setting.allWeights,
  };
  const worker = workloadOf(architecture, size, { ...setting, role: "worker" });
  const { weights } = lastingMemory(architecture, worker);
  return {
    samplingFlops:
      prompts * usefulFlops(architecture, { ...group, backward: false }),
    learningFlops:
      prompts * usefulFlops(architecture, { ...group, backward: true }),
    samplingBytes:
      replyTokens * weights +
      prompts * replies * sum(reply) * cacheBytes(architecture, size),
  };
}

/**
 * A step's sampling time over its learning time, on machines that do `balance`
 * FLOPs in the time that they read a byte.
 */
export function workersPerLearner(
  { samplingFlops, samplingBytes, learningFlops }: Arithmetic,
  balance: number,
): number {
  return (samplingFlops + balance * samplingBytes) / learningFlops;
}
