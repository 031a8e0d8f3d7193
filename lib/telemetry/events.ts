/** What a run says while it works, for a terminal, a log or a caller to show. */

import type { Progress } from "../progress.ts";
import type { EvalMetrics, StepMetrics } from "./metrics.ts";

/** The tasks that every step goes through. */
export const STEP_TASKS = { sampling: "Sampling", updating: "Updating" };

export type RunEvent =
  | ({ type: "progress" } & Progress)
  /** Something that the user should know, though the run goes on. */
  | { type: "notice"; message: string }
  /** Set-up is over. `step` steps of `steps` were taken in earlier sittings. */
  | { type: "start"; folder: string; step: number; steps: number }
  | { type: "step"; metrics: StepMetrics }
  | { type: "evaluation"; metrics: EvalMetrics }
  | { type: "checkpoint"; step: number };

export type OnEvent = (event: RunEvent) => void;
