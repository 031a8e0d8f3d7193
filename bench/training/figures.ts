/** Both trainers' runs, reduced to the same figures. */

import { sum } from "../../lib/arrays.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import type { StepMetrics } from "../../lib/telemetry/metrics.ts";
import type { Usage } from "../gauge.ts";
import { stepFlops } from "./flops.ts";
import type { TrlRun } from "./trl.ts";
import type { Workload } from "./workloads.ts";

export interface Figures extends Usage {
  /** The sum of the steps' times, with any compiling. Speed is judged by this. */
  stepSeconds: number;
  sampleSeconds: number;
  /** The rest of the steps. */
  updateSeconds: number;
  /** Part of sampling and the update. */
  compileSeconds: number;
  /** The rest of the process: starting, loading, saving and exiting. */
  startUpSeconds: number;
  /** Each trainer samples its own replies, so lengths can drift apart. */
  meanReplyTokens: number;
  usefulFlopsPerSecond: number;
}

type Step = Pick<
  StepMetrics,
  "seconds" | "sampleSeconds" | "compileSeconds" | "replyTokens" | "usefulFlops"
>;

export function figuresOf({
  steps,
  ...usage
}: Usage & { steps: Step[] }): Figures {
  const total = (key: keyof Step): number =>
    sum(steps.map((step) => step[key]));
  const stepSeconds = total("seconds");
  return {
    ...usage,
    stepSeconds,
    sampleSeconds: total("sampleSeconds"),
    updateSeconds: stepSeconds - total("sampleSeconds"),
    compileSeconds: total("compileSeconds"),
    startUpSeconds: usage.wallSeconds - stepSeconds,
    meanReplyTokens: total("replyTokens") / steps.length,
    usefulFlopsPerSecond: total("usefulFlops") / stepSeconds,
  };
}

export function trlFigures(workload: Workload, run: TrlRun): Figures {
  const architecture = readArchitecture(workload.modelFolder);
  const steps = run.steps.map((step) => ({
    ...step,
    compileSeconds: 0,
    replyTokens: step.replyIds.flat().length / step.replyIds.length,
    usefulFlops: stepFlops(architecture, workload.job, step),
  }));
  return figuresOf({ ...run, steps });
}
