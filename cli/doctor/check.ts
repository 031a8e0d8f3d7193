/** One line of `cohort doctor`'s report. */

import { CohortError } from "../../lib/errors.ts";

export interface Check {
  name: string;
  /** A warning concerns only some jobs. What is skipped is not set up here. */
  status: "ok" | "warning" | "failed" | "skipped";
  /** What was found, and for a fault how to mend it. */
  detail: string;
}

export type Verdict = Omit<Check, "name">;

export const ok = (detail: string): Verdict => ({ status: "ok", detail });
export const warning = (detail: string): Verdict => ({
  status: "warning",
  detail,
});
export const failed = (detail: string): Verdict => ({
  status: "failed",
  detail,
});
export const skipped = (detail: string): Verdict => ({
  status: "skipped",
  detail,
});

/** An error that is written for the user is a failed check. Any other is a bug. */
export async function check(
  name: string,
  examine: () => Verdict | Promise<Verdict>,
): Promise<Check> {
  try {
    return { name, ...(await examine()) };
  } catch (error) {
    if (!(error instanceof CohortError)) throw error;
    return { name, ...failed(error.message) };
  }
}
