/** What a worker tells its log. Each event but `trouble` names its job and step. */

import type { Policy, RolloutFailure } from "../../lib/transport/messages.ts";

interface Step {
  job: string;
  epoch: number;
  /** The version plus 1: the first step that those weights can sample for. */
  step: number;
}

export type WorkerEvent =
  /** A batch was taken. Its step is that of the oldest weights that it allows. */
  | (Step & { type: "batch"; groups: string[] })
  /** A version was fetched and loaded. */
  | (Step & { type: "version"; version: number; seconds: number })
  /** A group was answered. */
  | (Step & { type: "group"; group: string; issue: number })
  /** A rollout was answered with a failure. */
  | (Step & {
      type: "failure";
      group: string;
      issue: number;
      cause: RolloutFailure["cause"];
      message: string;
    })
  /** The queues failed. What was unanswered is given back, and work goes on. */
  | { type: "trouble"; message: string };

export type OnWorkerEvent = (event: WorkerEvent) => void;

export function stepOf({ job, epoch, version }: Policy): Step {
  return { job, epoch, step: version + 1 };
}
