/** What becomes of a job, by the way that its learner stopped. */

import {
  CohortError,
  CrashError,
  FencedError,
  messageOf,
  OutageError,
} from "../../lib/errors.ts";
import type { Status } from "../../lib/store/history.ts";
import type { StatusChange } from "../../lib/store/job-store.ts";
import { HaltedError } from "./lease.ts";

/** A job that has killed this many learners in a row would kill the rest. */
const MAX_CRASHES = 10;

export interface Ending {
  /** For the log. After a `warn`, the learner gives others a turn. */
  level: "info" | "warn" | "error";
  message: string;
  reason?: string;
  /** A user may have paused or cancelled the job meanwhile, and that stands. */
  change(status: Status): StatusChange;
}

export const SUCCESS: Ending = {
  level: "info",
  message: "Finished the job",
  change: ({ state }) =>
    state === "cancelled" ? {} : { state: "succeeded", error: null },
};

export function endingOf(error: unknown, draining: boolean): Ending {
  const reason = messageOf(error);
  const message = "Gave the job back";
  if (error instanceof HaltedError) {
    return { level: "info", message, reason, change: () => ({}) };
  }
  // What fails as the process goes down says nothing of the job.
  if (draining) {
    const change = ifRunning({ state: "queued" });
    return { level: "info", message, reason: "Draining.", change };
  }
  if (error instanceof OutageError || error instanceof FencedError) {
    const change = ifRunning({ state: "queued", error: reason });
    return { level: "warn", message, reason, change };
  }
  if (error instanceof CrashError) {
    const change = (status: Status): StatusChange => afterCrash(status, reason);
    return { level: "warn", message, reason, change };
  }
  const bug = error instanceof Error && !(error instanceof CohortError);
  return {
    level: "error",
    message: "The job failed",
    reason: bug ? error.stack : reason,
    change: ifRunning({ state: "failed", error: reason }),
  };
}

/** What becomes of a job whose learner, or its engine, has died. */
export function afterCrash(status: Status, error: string): StatusChange {
  if (status.state !== "running") return { learner: null };
  const crashes = status.crashes + 1;
  return crashes < MAX_CRASHES
    ? { learner: null, state: "queued", crashes, error }
    : {
        learner: null,
        state: "failed",
        crashes,
        error: `${crashes} learners in a row died on this job before they saved a checkpoint. ${error}`,
      };
}

function ifRunning(change: StatusChange): Ending["change"] {
  return ({ state }) => (state === "running" ? change : {});
}
