/** How training scales with workers, and the most groups that a learner can take in. */

import { at } from "../../lib/arrays.ts";
import { type Cluster, GROUPS_A_STEP } from "./cluster.ts";
import { cpuSeconds } from "./service.ts";

export const GROUP_MS = 200;
export const SCALING_TOKENS = 32;
export const INTAKE_TOKENS = 512;
export const MAX_STALENESS = 2;

const WORKER_COUNTS = [1, 2, 4, 8, 16, 32];
/** At the ideal rate, steps are left out for the first, then timed for the second. */
const WARM_SECONDS = 3;
const TIMED_SECONDS = 10;
const INTAKE_STEPS = { warm: 20, timed: 150 };

export interface Scaling {
  workers: number;
  /** Groups a second if no worker ever did anything but wait. */
  ideal: number;
  /** Groups a second with the staleness limit, and with a limit of 0. */
  asynchronous: number;
  synchronous: number;
}

export interface Intake {
  groupsPerSecond: number;
  /** Processor time for each group, by process. */
  cpuMs: Record<string, number>;
}

export async function measureScaling(
  cluster: Cluster,
  say: (text: string) => void,
): Promise<Scaling[]> {
  const results: Scaling[] = [];
  for (const workers of WORKER_COUNTS) {
    say(`Workers: ${workers}`);
    await cluster.add(
      "rollout-worker",
      workers - (results.at(-1)?.workers ?? 0),
      {
        BENCH_GROUP_MS: String(GROUP_MS),
        COHORT_BATCH_LIMIT: "1",
      },
    );
    const ideal = (1000 * workers) / GROUP_MS;
    const stepsIn = (seconds: number): number =>
      Math.ceil((seconds * ideal) / GROUPS_A_STEP);
    const warm = stepsIn(WARM_SECONDS);
    const steps = warm + stepsIn(TIMED_SECONDS);
    const rateWith = async (maxStaleness: number): Promise<number> =>
      rateAfter(
        warm,
        await cluster.train({ steps, tokens: SCALING_TOKENS, maxStaleness }),
      );
    const asynchronous = await rateWith(MAX_STALENESS);
    results.push({
      workers,
      ideal,
      asynchronous,
      synchronous: await rateWith(0),
    });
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
