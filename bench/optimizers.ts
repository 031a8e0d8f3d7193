/**
 * `npm run bench:optimizers`: what each optimiser costs on all weights of the
 * quickstart's model, in time for an update, in state, and in a checkpoint.
 */

import { statSync } from "node:fs";
import { join } from "node:path";
import { range } from "../lib/arrays.ts";
import { OPTIMIZER_FILE } from "../lib/engine/engine.ts";
import { startEngine } from "../lib/engine/start.ts";
import { loadJob } from "../lib/job/load.ts";
import { optimizer } from "../lib/job/sections/optimizer.ts";
import { locateModel } from "../lib/model/locate.ts";
import { withScratchFolder } from "./scratch.ts";

const UPDATES = 3;
const ids = range(64).map((i) => 100 + i);
const sequences = [{ ids, mask: ids.map((_, i) => Number(i > 0)) }];

const { model } = loadJob("quickstart", []);
const { folder } = await locateModel(model.name, {
  revision: model.revision ?? undefined,
});

async function seconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return Math.round((performance.now() - start) / 10) / 100;
}

const megabytes = (bytes: number): number => Math.round(bytes / 1e6);

async function measure(type: string, scratch: string): Promise<object> {
  const engine = await startEngine({
    folder,
    precision: "bf16",
    longestSequence: ids.length,
  });
  try {
    await engine.unloadAdapter(null);
    const trainer = await engine.startTraining({ folder });
    const settings = optimizer.parse({ type, learningRate: 1e-6 });
    const updates: number[] = [];
    for (const _ of range(UPDATES)) {
      await trainer.backward(sequences, 1, ({ logprobs }) => logprobs);
      updates.push(await seconds(() => trainer.update(settings)));
    }
    const trainingPeak = (await engine.usage()).peakMemoryBytes;
    return {
      "first update, s": updates[0],
      "update, s": Math.min(...updates),
      "version, s": await seconds(() => trainer.saveWeights(scratch, "bf16")),
      "checkpoint, s": await seconds(async () => {
        await trainer.saveWeights(scratch, "float32");
        await trainer.saveState(scratch);
      }),
      // The file holds each tensor in the type that it has in memory.
      "state, MB": megabytes(statSync(join(scratch, OPTIMIZER_FILE)).size),
      "peak, MB": megabytes(trainingPeak),
      "with saving, MB": megabytes((await engine.usage()).peakMemoryBytes),
    };
  } finally {
    await engine.close();
  }
}

const rows: Record<string, object> = {};
for (const type of ["adamw", "adamw8bit", "muon"]) {
  rows[type] = await withScratchFolder((scratch) => measure(type, scratch));
}
console.table(rows);
