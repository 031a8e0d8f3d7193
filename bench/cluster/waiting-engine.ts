/**
 * Stands in for the engine. It waits `BENCH_GROUP_MS` for each group, one group at
 * a time, then gives random tokens. Its update is empty.
 */

import { setTimeout as sleep } from "node:timers/promises";
import type {
  Engine,
  EngineOptions,
  Sample,
  Trainer,
} from "../../lib/engine/engine.ts";
import { choosePlan, thisMachine } from "../../lib/engine/plan.ts";
import type { Adapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";

const GROUP_MS = Number(process.env.BENCH_GROUP_MS ?? 0);

export async function startEngine(options: EngineOptions): Promise<Engine> {
  let turn: Promise<unknown> = Promise.resolve();
  return {
    plan: choosePlan(readArchitecture(options.folder), options, thisMachine()),
    async sample(_, requests): Promise<Sample[][]> {
      if (GROUP_MS > 0) {
        turn = turn.then(() => sleep(GROUP_MS * requests.length));
        await turn;
      }
      return requests.map(({ seeds, maxTokens }) =>
        seeds.map(() => randomSample(maxTokens)),
      );
    },
    startTraining: async (adapter) => emptyTrainer(adapter),
    score: () => Promise.reject(new Error("The waiting engine cannot score.")),
    usage: async () => ({
      peakMemoryBytes: 0,
      tokens: { sampled: 0, scored: 0, trained: 0 },
      usefulFlops: 0,
      programs: 0,
      compileSeconds: 0,
      tensors: 0,
    }),
    async loadAdapter(): Promise<void> {},
    async release(): Promise<void> {},
    async unloadAdapter(): Promise<void> {},
    async close(): Promise<void> {},
  };
}

/** In the tiny model's tokenizer, the ids below 94 are printable ASCII. */
const idOf = (character: string): number => character.charCodeAt(0) - 33;

/** Half of them end in the right answer, which is always 7. */
function randomSample(tokens: number): Sample {
  const sample: Sample = { ids: [], logprobs: [], finished: true };
  for (let i = 0; i < tokens; i++) {
    sample.ids.push(Math.floor(94 * Math.random()));
    sample.logprobs.push(Math.fround(-3 * Math.random()));
  }
  sample.ids.splice(-2, 2, idOf("="), idOf(Math.random() < 0.5 ? "7" : "8"));
  return sample;
}

function emptyTrainer(adapter: Adapter): Trainer {
  const zeros = adapter.layers.map(({ length }) => new Float32Array(length));
  let updates = 0;
  return {
    async backward(): Promise<void> {},
    gradient: async () => zeros,
    async update(): ReturnType<Trainer["update"]> {
      updates++;
      return { gradNorm: 0, applied: true };
    },
    // A new copy, as from a real engine, so that a version never freed would show.
    adapter: async () => structuredClone(adapter),
    optimizerState: async () => ({
      updates,
      firstMoments: zeros,
      secondMoments: zeros,
    }),
    async close(): Promise<void> {},
  };
}
