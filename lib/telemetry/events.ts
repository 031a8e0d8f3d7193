/** What a run says while it works, for a terminal, a log or a caller to show. */

import type { Finding } from "../diagnosis/findings.ts";
import type { OnProgress, Progress } from "../progress.ts";
import type { EvalMetrics, SftMetrics, StepMetrics } from "./metrics.ts";

/** The tasks that steps go through. */
export const STEP_TASKS = {
  sampling: "Sampling",
  updating: "Updating",
  sft: "SFT",
};

export type RunEvent =
  | ({ type: "progress" } & Progress)
  /** Something that the user should know, and the ids of any groups it is about. */
  | { type: "notice"; message: string; groups?: string[] }
  /** Set-up is over. `step` steps of `steps` were taken in earlier sittings. */
  | { type: "start"; folder: string; step: number; steps: number }
  | { type: "sft"; metrics: SftMetrics }
  | { type: "step"; metrics: StepMetrics }
  | { type: "evaluation"; metrics: EvalMetrics }
  /** One was raised, grew worse or cleared. After `start`, each that still stands. */
  | { type: "finding"; finding: Finding }
  | { type: "checkpoint"; step: number };

export type OnEvent = (event: RunEvent) => void;

/** How a caller follows work, and stops it. */
export interface Watch {
  signal: AbortSignal;
  onEvent: OnEvent;
}

export function progressTo(onEvent: OnEvent): OnProgress {
  return (progress) => onEvent({ type: "progress", ...progress });
}
