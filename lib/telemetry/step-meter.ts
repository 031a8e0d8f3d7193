/** What a step costs in time and arithmetic, and what a run costs in memory. */

import type { EngineUsage } from "../engine/engine.ts";
import type { StepMetrics } from "./metrics.ts";

export type StepCost = Pick<
  StepMetrics,
  | "seconds"
  | "sampleSeconds"
  | "updateSeconds"
  | "compileSeconds"
  | "usefulFlops"
>;

/** Runs from when it is made. */
export class StepMeter {
  readonly #usage: EngineUsage;
  readonly #started = performance.now();
  #sampled = this.#started;

  constructor(usage: EngineUsage) {
    this.#usage = usage;
  }

  /** The groups are in, and the update begins. */
  sampled(): void {
    this.#sampled = performance.now();
  }

  stop(usage: EngineUsage): StepCost {
    const now = performance.now();
    return {
      seconds: (now - this.#started) / 1000,
      sampleSeconds: (this.#sampled - this.#started) / 1000,
      updateSeconds: (now - this.#sampled) / 1000,
      compileSeconds: usage.compileSeconds - this.#usage.compileSeconds,
      usefulFlops: usage.usefulFlops - this.#usage.usefulFlops,
    };
  }
}

/** This process's peak plus the engine's. */
export function peakMemoryBytes(usage: EngineUsage): number {
  return process.resourceUsage().maxRSS * 1024 + usage.peakMemoryBytes;
}
