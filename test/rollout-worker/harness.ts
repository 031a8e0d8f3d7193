/** Plays the learner to running workers. */

import { onTestFinished } from "vitest";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { randomStream } from "../../lib/random.ts";
import { runWorker } from "../../services/rollout-worker/worker.ts";

export const never = new AbortController().signal;

export function startWorker(parts) {
  const stopping = new AbortController();
  const running = runWorker(parts, stopping.signal);
  const stop = () => {
    stopping.abort();
    return running;
  };
  onTestFinished(stop);
  return stop;
}

export async function openChannel(queues, line) {
  const channel = await queues.open(line);
  async function outcomes(count) {
    const all = [];
    while (all.length < count) all.push(...(await channel.take(never)));
    return all.sort((a, b) => a.id.localeCompare(b.id));
  }
  let issues = 0;
  async function ask(...rollouts) {
    const issue = ++issues;
    await channel.push(rollouts.map((rollout) => ({ ...rollout, issue })));
    return outcomes(rollouts.length);
  }
  return { channel, outcomes, ask };
}

export function randomAdapter(folder, seed) {
  const random = randomStream(seed);
  const shape = { rank: 2, alpha: 4 };
  const adapter = initialAdapter(readArchitecture(folder), shape, 0);
  const layers = adapter.layers.map((layer) => layer.map(() => random() - 0.5));
  return { ...adapter, layers };
}
