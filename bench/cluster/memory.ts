/** The memory of Redis and of all four services, over one long job that is watched. */

import { at, range } from "../../lib/arrays.ts";
import type { RedisServer } from "../../test/redis.ts";
import { type Cluster, GROUPS_A_STEP } from "./cluster.ts";
import { type Trend, trendOf } from "./flatness.ts";
import type { Memory } from "./service.ts";
import { MAX_STALENESS } from "./speed.ts";

export const MEMORY_GROUPS = 50_000;
export const MEMORY_TOKENS = 32;

/**
 * V8 doubles its young generation a few times, up to this size, and in a process as
 * idle as the API it may do so at any time. Starting there keeps that out of the trend.
 * And unless buffers are freed within a collection, dead ones are counted as live.
 */
export const MEMORY_FLAGS = [
  "--min-semi-space-size=16",
  "--no-concurrent-array-buffer-sweeping",
];

const STEPS_A_READING = 5;

export async function measureMemory(
  cluster: Cluster,
): Promise<Record<string, Trend>> {
  const worker = at(await cluster.add("rollout-worker", 1), 0);
  const parts = Object.entries({
    redis: { memory: () => redisMemory(cluster.redis) },
    ...cluster.services,
    "rollout-worker": worker,
  });
  const readings: Promise<Memory[]>[] = [];
  const requests: Promise<unknown>[] = [];
  const steps = Math.ceil(MEMORY_GROUPS / GROUPS_A_STEP);
  await cluster.train({
    steps,
    tokens: MEMORY_TOKENS,
    maxStaleness: MAX_STALENESS,
    onStep(step, job): void {
      const paths = [`/jobs/${job}`, `/jobs/${job}/metrics`, "/cluster"];
      if (step === 1) paths.push(`/jobs/${job}/events`);
      for (const path of paths) {
        requests.push(
          handled(cluster.request(path).then((reply) => reply.text())),
        );
      }
      // The last steps empty the queues, which would flatter the late readings.
      if (step % STEPS_A_READING > 0 || step > steps - 5) return;
      readings.push(
        handled(Promise.all(parts.map(([, part]) => part.memory()))),
      );
    },
  });
  await Promise.all(requests);
  const rows = await Promise.all(readings);
  return Object.fromEntries(
    range(parts.length).map((index) => [
      at(parts, index)[0],
      trendOf(rows.map((row) => at(row, index))),
    ]),
  );
}

async function redisMemory(redis: RedisServer): Promise<Memory> {
  const info = String(await redis.command("INFO", "memory"));
  const field = (name: string): number =>
    Number(new RegExp(`^${name}:(\\d+)`, "m").exec(info)?.[1]);
  return { resident: field("used_memory_rss"), live: field("used_memory") };
}

/** It is awaited only later, and must not end the process meanwhile. */
function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}
