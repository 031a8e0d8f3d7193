/** The peak memory of an engine's process, or of its GPU, from the model's shape and the plan. */

import { sum } from "../../arrays.ts";
import type { Architecture } from "../../model/architecture.ts";
import type { EnginePlan } from "../options.ts";
import { type Lasting, lastingMemory, valueBytes } from "./lasting.ts";
import { type Passing, passingMemory } from "./passing.ts";
import type { Workload } from "./workload.ts";

/** In bytes. */
export interface MemoryEstimate {
  /** Node, TensorFlow and the compiled programs. */
  runtime: number;
  lasting: Lasting;
  passing: Passing;
  peak: number;
}

/** What measured runs of SmolLM2 take beyond their tensors. */
const RUNTIME_BYTES = 550e6;
/** An allowance, not a measurement: CUDA's context, and XLA's and cuBLAS's scratch space. */
const GPU_RUNTIME_BYTES = 1.5e9;

export function estimateMemory(
  architecture: Architecture,
  workload: Workload,
  plan: EnginePlan,
): MemoryEstimate {
  const lasting = lastingMemory(architecture, workload);
  const passing = passingMemory({ architecture, workload, plan });
  const { sampling, learning, update } = passing;
  const training = Math.max(learning, update);
  const busiest = workload.training?.overlaps
    ? sampling + training
    : Math.max(sampling, training);
  // The embedding is loaded whole, and is there twice more until it is packed.
  const { vocab, hidden } = architecture;
  const loading = 2 * vocab * hidden * valueBytes(workload);
  const runtime = plan.device === "gpu" ? GPU_RUNTIME_BYTES : RUNTIME_BYTES;
  const peak =
    runtime + sum(Object.values(lasting)) + Math.max(busiest, loading);
  return { runtime, lasting, passing, peak };
}
