/** One line of `cohort doctor`'s report. */

import { CohortError } from "../../lib/errors.ts";

export interface Check {
  name: string;
  /** A warning concerns only some jobs. What is skipped is not set up here. */
  status: "ok" | "warning" | "failed" | "skipped";
  /** What was found, and for a fault how to mend it. */
  detail: string;
}

export type Finding = Omit<Check, "name">;

export const ok = (detail: string): Finding => ({ status: "ok", detail });
export const warning = (detail: string): Finding => ({
  status: "warning",
  detail,
});
export const failed = (detail: string): Finding => ({
  status: "failed",
  detail,
});
export const skipped = (detail: string): Finding => ({
  status: "skipped",
  detail,
});

/** An error that is written for the user is a finding. Any other is a bug. */
export async function check(
  name: string,
  examine: () => Finding | Promise<Finding>,
): Promise<Check> {
  try {
    return { name, ...(await examine()) };
  } catch (error) {
    if (!(error instanceof CohortError)) throw error;
    return { name, ...failed(error.message) };
  }
}
