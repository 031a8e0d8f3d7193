/** What a rule is given, what it answers, and the words that rules share. */

import { valueAt } from "../job/layers.ts";
import type { Job } from "../job/schema.ts";
import type { StepMetrics } from "../telemetry/metrics.ts";
import type { Change, Code, Finding } from "./findings.ts";
import type { History } from "./history.ts";
import type { Series } from "./point.ts";
import { shareAbove } from "./statistics.ts";
import type { Window } from "./window.ts";

export interface Look {
  job: Job;
  history: History;
  recent: Window;
  /** The step at which this rule's finding was made, while it stands. */
  since: number | null;
  /** The surprise that a test must exceed. It is 0 once the finding stands. */
  needed: number;
  /** What a level's limit is multiplied by: under 1 once the finding stands. */
  ease: number;
}

export interface Sighting
  extends Pick<Finding, "severity" | "problem" | "evidence"> {
  metrics: (keyof StepMetrics)[];
  /** With `false` for those that do not suit this job. */
  changes: (Change | false)[];
}

export interface Rule {
  /** It is not raised while one of these stands, since they explain it. */
  unless?: Code[];
  check(look: Look): Sighting | null;
}

/** A level counts once most of at least so many steps are past its limit. */
export const FEWEST_STEPS = 3;

/** A share of 1 throughout a run that is over is a fact, and needs no test. */
export function shareOver(
  { history, recent, needed }: Look,
  series: Series,
  limit: number,
): boolean {
  const share = recent.share(series);
  const throughout = history.over && recent.from === 1 && share.value === 1;
  return throughout || shareAbove(share, limit) > needed;
}

/** In `advice`, `$` stands for the option, with its value if that is plain. */
export function change(job: Job, setting: string, advice: string): Change {
  const value = valueAt(job, setting.split("."));
  const plain =
    typeof value === "number" ||
    (typeof value === "string" && /^[\w.@ -]{1,40}$/.test(value));
  const named = plain ? `${setting} (now ${value})` : setting;
  return { setting, advice: advice.replace("$", () => named) };
}

export function lowerRate(job: Job): Change {
  return change(job, "optimizer.learningRate", "Lower $.");
}

/** To three significant digits. */
export function figure(value: number): string {
  return String(Number(value.toPrecision(3)));
}
