/**
 * Stands in for the engine. It waits `BENCH_GROUP_MS` for each group, one group at
 * a time, then gives random tokens. Its update is empty.
 */

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  Checksums,
  Engine,
  EngineOptions,
  Sample,
  Trainer,
} from "../../lib/engine/engine.ts";
import { OPTIMIZER_FILE } from "../../lib/engine/engine.ts";
import { choosePlan, thisMachine } from "../../lib/engine/plan.ts";
import type { Adapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { fromFloat32 } from "../../lib/model/floats.ts";
import { writeSafetensors } from "../../lib/model/safetensors-writer.ts";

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
    startTraining: async (adapter) => emptyTrainer(adapter as Adapter),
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
    async loadWeights(): Promise<void> {},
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
  const unable = (): Promise<never> =>
    Promise.reject(
      new Error("The waiting engine only pretends to train an adapter."),
    );
  return {
    backward: async () => 0,
    update: async () => ({ gradNorm: 0, applied: true }),
    // A new copy, as from a real engine, so that a version never freed would show.
    adapter: async () => structuredClone(adapter),
    async saveState(folder): Promise<Checksums> {
      const zeros = adapter.layers.map(({ length }) =>
        fromFloat32(new Float32Array(2 * length)),
      );
      const named = Object.fromEntries(zeros.entries());
      writeSafetensors(join(folder, OPTIMIZER_FILE), named);
      return {};
    },
    score: unable,
    gradient: unable,
    refreshReference: unable,
    beginStage: unable,
    share: unable,
    saveWeights: unable,
    async close(): Promise<void> {},
  };
}
