/** What a step costs in time and arithmetic, and what a run costs in memory. */

import type { EngineUsage } from "../engine/engine.ts";
import { totalMemory } from "../engine/memory/free.ts";
import type { StepCost } from "./metrics.ts";

/** Read once, since it takes a few files. */
let memoryBytes: number | undefined;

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
    const peak = peakMemoryBytes(usage);
    memoryBytes ??= totalMemory();
    const sampleSeconds = (this.#sampled - this.#started) / 1000;
    return {
      seconds: (now - this.#started) / 1000,
      sampleSeconds,
      updateSeconds: (now - this.#sampled) / 1000,
      waitSeconds: usage.tokens.sampled > 0 ? null : sampleSeconds,
      compileSeconds: usage.compileSeconds - this.#usage.compileSeconds,
      usefulFlops: usage.usefulFlops - this.#usage.usefulFlops,
      peakMemoryBytes: peak,
      memoryShare: peak / memoryBytes,
    };
  }
}

/** This process's peak plus the engine's. */
export function peakMemoryBytes(usage: EngineUsage): number {
  return process.resourceUsage().maxRSS * 1024 + usage.peakMemoryBytes;
}
