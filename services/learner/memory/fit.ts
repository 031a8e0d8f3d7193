/** Plans a job's engine for the memory that is free, or refuses the job. */

import type { EnginePlan } from "../../../lib/engine/engine.ts";
import {
  estimateMemory,
  type MemoryEstimate,
} from "../../../lib/engine/memory/estimate.ts";
import { totalMemory } from "../../../lib/engine/memory/free.ts";
import {
  choosePlan,
  type Machine,
  thisMachine,
} from "../../../lib/engine/plan.ts";
import {
  type CohortError,
  InputError,
  OutageError,
} from "../../../lib/errors.ts";
import type { Job } from "../../../lib/job/schema.ts";
import { describeGpu } from "../../../lib/setup/nvidia.ts";
import { type Inputs, longestSequence } from "../inputs.ts";
import { boundedLengths, type JobLengths } from "./lengths.ts";
import { settingsThatFit } from "./savings.ts";
import { type Circumstances, circumstancesOf, workloadOf } from "./workload.ts";

export interface Fit {
  plan: EnginePlan;
  /** Of this process and the engine's together, or else of the GPU. */
  estimate: MemoryEstimate;
  /** The bytes that the two may use. */
  available: number;
}

/** What this process grows by once it has its data: the tokenizer, groups and logs. */
const OWN_GROWTH = { base: 40e6, perVocabEntry: 1500 };

export class MemoryPlanner {
  /** Which device `auto` chose, for the user. */
  readonly notice: Machine["notice"];
  readonly #inputs: Inputs;
  readonly #circumstances: Circumstances;
  readonly #machine: Machine;
  readonly #ownBytes: number;
  /** What the job could have if nothing else ran here. */
  readonly #mostBytes: number;

  /**
   * `plan` is what is settled already, by the job or by its run's start. Make this
   * before the tokenizer loads.
   */
  constructor(inputs: Inputs, plan: Partial<EnginePlan>, samples: boolean) {
    const { job, model } = inputs;
    const machine = thisMachine(job.device);
    const { gpu } = machine;
    this.notice = machine.notice;
    const used = gpu ? 0 : process.memoryUsage.rss();
    // A run that has come to another kind of device is planned afresh.
    const moved = plan.device === (gpu ? "cpu" : "gpu");
    const stated =
      job.engine.memoryGigabytes === undefined
        ? null
        : job.engine.memoryGigabytes * 1e9;
    const limit = (real: number): number =>
      samples ? (stated ?? real) : Math.min(stated ?? real, real);
    this.#inputs = {
      ...inputs,
      job: { ...job, engine: moved ? job.engine : plan },
    };
    this.#circumstances = circumstancesOf(inputs, samples);
    this.#machine = {
      ...machine,
      memoryBytes: limit(machine.memoryBytes + used),
    };
    this.#mostBytes = limit(gpu?.totalBytes ?? totalMemory());
    this.#ownBytes = gpu
      ? 0
      : used +
        OWN_GROWTH.base +
        OWN_GROWTH.perVocabEntry * model.architecture.vocab;
  }

  /** The plan, if memory is so plentiful that the prompts' lengths cannot change it. */
  withoutLengths(): EnginePlan | null {
    const { plan, estimate, available } = this.#fit(
      boundedLengths(this.#inputs),
      this.#inputs.job,
      Infinity,
    );
    return 2 * estimate.peak <= available ? plan : null;
  }

  /** Throws if no plan fits. */
  fit(lengths: JobLengths): Fit {
    const fit = this.#fit(lengths, this.#inputs.job);
    if (fit.estimate.peak > fit.available) throw this.#refusal(lengths, fit);
    return fit;
  }

  #fit(lengths: JobLengths, job: Job, bytes = this.#machine.memoryBytes): Fit {
    const inputs = { ...this.#inputs, job };
    const { architecture } = inputs.model;
    const workload = workloadOf(inputs, lengths, this.#circumstances);
    const plan = choosePlan(
      architecture,
      {
        precision: job.precision,
        longestSequence: longestSequence(inputs),
        plan: job.engine,
        workload,
      },
      { ...this.#machine, memoryBytes: bytes - this.#ownBytes },
    );
    const engine = estimateMemory(architecture, workload, plan);
    const estimate = {
      ...engine,
      runtime: engine.runtime + this.#ownBytes,
      peak: engine.peak + this.#ownBytes,
    };
    return { plan, estimate, available: this.#machine.memoryBytes };
  }

  /** It is the job's fault only if an idle machine would not hold it either. */
  #refusal(lengths: JobLengths, { estimate, available }: Fit): CohortError {
    const { job, model } = this.#inputs;
    const advice = settingsThatFit(
      job,
      { ...model.architecture, longestSequence: longestSequence(this.#inputs) },
      (changed) => this.#fit(lengths, changed).estimate.peak <= available,
    );
    const hopeless = estimate.peak > this.#mostBytes;
    const lines = [
      `The job needs about ${gigabytes(estimate.peak)} of ${this.#machine.gpu ? "GPU memory" : "memory"}, but only ${gigabytes(available)} is available.`,
      ...(advice.length > 0
        ? [
            "It would fit with any one of these lines:",
            ...advice.map(
              (set) => `  ${set.map((one) => `--set ${one}`).join(" ")}`,
            ),
          ]
        : [
            "No setting saves enough. Use a smaller model, shorter prompts, or a machine with more memory.",
          ]),
    ];
    if (this.#machine.gpu) {
      lines.push(
        `This is ${describeGpu(this.#machine.gpu)}. CUDA_VISIBLE_DEVICES chooses another, and COHORT_GPU_SHARE how much of it an engine may take.`,
      );
    }
    return new (hopeless ? InputError : OutageError)(lines.join("\n"));
  }
}

function gigabytes(bytes: number): string {
  return `${(bytes / 1e9).toFixed(bytes < 1e10 ? 2 : 1)} GB`;
}
