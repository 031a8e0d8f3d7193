/** The memory estimate of a dry run, in words. */

import { counted, size } from "../../lib/figures.ts";
import type { Fit } from "../../services/learner/memory/fit.ts";

const NAMES = {
  runtime: "Runtime, data and tokenizer",
  weights: "Base weights",
  trained: "Trained weights and gradient",
  optimizer: "Optimiser state",
  reference: "Reference",
  sampling: "While sampling",
  learning: "While learning",
  update: "While updating",
};

export function memoryLines({ plan, estimate, available }: Fit): string[] {
  const { runtime, lasting, passing, peak } = estimate;
  const { microBatchTokens, recompute, cacheTokens, threads, kernels } = plan;
  const parts = Object.entries({ runtime, ...lasting, ...passing })
    .filter(([, bytes]) => bytes >= 5e5)
    .map(([key, bytes]) => {
      const figure = `${key in passing ? "+" : ""}${size(bytes)}`;
      return `  ${NAMES[key as keyof typeof NAMES].padEnd(30)}${figure.padStart(10)}`;
    });
  return [
    `Peak ${plan.device === "gpu" ? "GPU " : ""}memory: about ${size(peak)}, of ${size(available)} available.`,
    ...parts,
    `Plan: micro-batches of up to ${counted(microBatchTokens, "token")}${recompute ? " with layers recomputed" : ""}, a cache of up to ${counted(cacheTokens, "token")}, ${counted(threads, "thread")}, kernels ${kernels}.`,
  ];
}
