/** How training scales with workers, and the most groups that a learner can take in. */

import { at } from "../../lib/arrays.ts";
import { type Cluster, GROUPS_A_STEP } from "./cluster.ts";
import { cpuSeconds } from "./service.ts";

export const GROUP_MS = 200;
export const SCALING_TOKENS = 32;
export const INTAKE_TOKENS = 512;
export const MAX_STALENESS = 2;

const WORKER_COUNTS = { together: [1, 2, 4, 8, 16, 32], apart: [8, 16, 32] };
/** At the ideal rate, steps are left out for the first, then timed for the second. */
const WARM_SECONDS = 3;
const TIMED_SECONDS = 10;
const INTAKE_STEPS = { warm: 20, timed: 150 };

export interface Scaling {
  workers: number;
  /** Groups a second if no worker ever did anything but wait. */
  ideal: number;
  groupsPerSecond: number;
}

export interface Intake {
  groupsPerSecond: number;
  /** Processor time for each group, by process. */
  cpuMs: Record<string, number>;
}

/**
 * `apart` gives each worker a process. A few cores cannot carry 32 of those, each
 * running code that is still cold, so the `together` ones share one.
 */
export async function measureScaling(
  cluster: Cluster,
  workersRun: "together" | "apart",
  say: (text: string) => void,
): Promise<Scaling[]> {
  const results: Scaling[] = [];
  const variables = {
    BENCH_GROUP_MS: String(GROUP_MS),
    COHORT_BATCH_LIMIT: "1",
  };
  const [crowd] = await cluster.add(
    "crowd",
    Number(workersRun === "together"),
    variables,
  );
  for (const workers of WORKER_COUNTS[workersRun]) {
    say(`Workers: ${workers}, ${workersRun}`);
    const more = workers - (results.at(-1)?.workers ?? 0);
    if (crowd) await crowd.grow(more);
    else await cluster.add("rollout-worker", more, variables);
    const ideal = (1000 * workers) / GROUP_MS;
    const stepsIn = (seconds: number): number =>
      Math.ceil((seconds * ideal) / GROUPS_A_STEP);
    const warm = stepsIn(WARM_SECONDS);
    const times = await cluster.train({
      steps: warm + stepsIn(TIMED_SECONDS),
      tokens: SCALING_TOKENS,
      maxStaleness: MAX_STALENESS,
    });
    results.push({ workers, ideal, groupsPerSecond: rateAfter(warm, times) });
  }
  return results;
}

export async function measureIntake(cluster: Cluster): Promise<Intake> {
  const feeder = at(await cluster.add("feeder", 1), 0);
  const { warm, timed } = INTAKE_STEPS;
  const parts = {
    learner: cluster.services.learner,
    redis: cluster.redis,
    feeder,
  };
  const cpuMs: Record<string, number> = {};
  const times = await cluster.train({
    // Steps go on past the timed ones, so that the queues are as full at the end.
    steps: warm + timed + MAX_STALENESS + 1,
    tokens: INTAKE_TOKENS,
    maxStaleness: MAX_STALENESS,
    onStep(step): void {
      if (step !== warm && step !== warm + timed) return;
      for (const [name, { pid }] of Object.entries(parts)) {
        const total = (1000 * cpuSeconds(pid)) / (timed * GROUPS_A_STEP);
        cpuMs[name] = total - (cpuMs[name] ?? 0);
      }
    },
  });
  return {
    groupsPerSecond: rateAfter(warm, times.slice(0, warm + timed)),
    cpuMs,
  };
}

/** Groups a second by the wall clock, from the end of step `warm` to the last. */
function rateAfter(warm: number, times: number[]): number {
  const ms = at(times, times.length - 1) - at(times, warm - 1);
  return (1000 * GROUPS_A_STEP * (times.length - warm)) / ms;
}
