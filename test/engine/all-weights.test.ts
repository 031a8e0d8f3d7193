/** A trainer's state, for an adapter and for all weights alike. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { liveTensors } from "../../lib/engine/xla/tensorflow.ts";
import { optimizer } from "../../lib/job/sections/optimizer.ts";
import { toFloat32 } from "../../lib/model/floats.ts";
import { openSafetensors } from "../../lib/model/safetensors.ts";
import { openWeights } from "../../lib/model/weights.ts";
import { scratch } from "../setup/scratch.ts";
import {
  asSequence,
  joined,
  KERNELS,
  localEngine,
  modelFolder,
  randomAdapter,
  randomIds,
  relativeError,
} from "./harness.ts";

const { engine, model, architecture } = localEngine(
  "qwen2",
  KERNELS[0],
  "bf16",
);
const ALL = { folder: modelFolder("qwen2") };
const ADAPTER = randomAdapter(architecture, 1, 8);
const sequences = range(3).map((i) =>
  asSequence(randomIds(9, 6), randomIds(i, 5)),
);
const settingsOf = (type) =>
  optimizer.parse({ type, learningRate: 1e-3, weightDecay: 0.1 });

async function step(trainer, type = "adamw", slope = -1, options = {}) {
  await trainer.backward(
    sequences,
    1,
    ({ logprobs }) => logprobs.map(() => slope),
    options,
  );
  return trainer.update(settingsOf(type));
}
const flat = (scores) => joined(scores.map(({ logprobs }) => logprobs));
const scored = async (trainer, which, options) =>
  flat(await trainer.score(which, sequences, 1, options));

/** Everything that a checkpoint would hold, and how to go on from it. */
async function saved(trainer, start) {
  const folder = scratch();
  const whole = start === ALL;
  const checksums = {
    ...(whole && (await trainer.saveWeights(folder, "float32"))),
    ...(await trainer.saveState(folder)),
  };
  const adapter = whole ? null : await trainer.adapter();
  const resume = () => engine.startTraining(adapter ?? ALL, { resume: folder });
  return { folder, contents: { checksums, adapter }, resume };
}

describe.each([
  ["an adapter", ADAPTER],
  ["all weights", ALL],
])("training %s", (_, start) => {
  test.each(["adamw", "adamw8bit", "muon"])(
    "%s learns, skips what is not finite, and resumes bit for bit",
    async (type) => {
      const tensors = liveTensors();
      const trainer = await engine.startTraining(start);
      const before = await scored(trainer, "policy");
      await step(trainer, type);
      await trainer.refreshReference(0.6);
      const { contents, resume } = await saved(trainer, start);
      const resumed = await resume();

      expect((await step(trainer, type, Number.NaN)).applied).toBe(false);
      expect((await saved(trainer, start)).contents).toEqual(contents);
      for (const one of [trainer, resumed]) {
        await step(one, type);
        await one.refreshReference(0.6);
      }
      expect((await saved(resumed, start)).contents).toEqual(
        (await saved(trainer, start)).contents,
      );
      const mean = (values) => values.reduce((a, b) => a + b) / values.length;
      expect(mean(await scored(resumed, "policy"))).toBeGreaterThan(
        mean(before) + 0.01,
      );
      await Promise.all([trainer.close(), resumed.close()]);
      expect(liveTensors()).toBe(tensors);
    },
  );

  test("the reference is the base model until a stage begins, which forgets the moments", async () => {
    const trainer = await engine.startTraining(start);
    await step(trainer);
    expect(await scored(trainer, "reference")).toEqual(
      flat(await engine.score(null, sequences, 1)),
    );
    expect(readdirSync((await saved(trainer, start)).folder)).not.toContain(
      "reference.safetensors",
    );

    await trainer.beginStage();
    const frozen = await scored(trainer, "policy");
    const { folder } = await saved(trainer, start);
    expect(
      readFileSync(join(folder, "optimizer.safetensors"), "latin1"),
    ).toMatch(/{"__metadata__":{"updates":"0"}} *$/);
    await step(trainer);
    expect(await scored(trainer, "policy")).not.toEqual(frozen);
    expect(await scored(trainer, "reference")).toEqual(frozen);
    await trainer.close();
  });
});

test("a refresh mixes all weights as TRL does", async () => {
  const trainer = await engine.startTraining(ALL);
  await step(trainer);
  await trainer.refreshReference(0.6);
  await trainer.refreshReference(0.5);
  const { folder } = await saved(trainer, ALL);
  const reference = openSafetensors(join(folder, "reference.safetensors"));
  const [base, trained] = [ALL.folder, folder].map(openWeights);
  for (const name of reference.names) {
    const [from, to, mixed] = [base, trained, reference].map((file) =>
      toFloat32(file.read(name)),
    );
    const moved = (values, share) =>
      values.map((value, i) => share * (value - from[i]));
    expect(relativeError(moved(mixed, 1), moved(to, 0.8)), name).toBeLessThan(
      0.01,
    );
  }
  await trainer.close();
});

test("a first refresh scales an adapter's effect", async () => {
  const trainer = await engine.startTraining(ADAPTER);
  await trainer.refreshReference(0.5);
  await engine.loadAdapter("half", { ...ADAPTER, alpha: ADAPTER.alpha / 2 });
  expect(await scored(trainer, "reference")).toEqual(
    flat(await engine.score("half", sequences, 1)),
  );
  await trainer.close();
});

test("a shared version and its bf16 file score alike, after the trainer has moved on, with no new program", async () => {
  const tensors = liveTensors();
  const trainer = await engine.startTraining(ALL);
  await step(trainer);
  const wanted = await scored(trainer, "policy");
  const folder = scratch();
  await trainer.saveWeights(folder, "bf16");
  await trainer.share("learner's");
  await engine.loadWeights("held", { held: "learner's" });
  await engine.unloadAdapter("learner's");
  await step(trainer);
  await trainer.close();

  const { programs } = model.options.executor;
  await engine.loadWeights("file", { folder });
  for (const name of ["held", "file"]) {
    expect(flat(await engine.score(name, sequences, 1))).toEqual(wanted);
    await engine.unloadAdapter(name);
  }
  expect(model.options.executor.programs).toBe(programs);
  expect(liveTensors()).toBe(tensors);
});

test("dropout follows its seed, in scoring as in training, and is off without one", async () => {
  const [plain, trainer] = [
    await engine.startTraining(ADAPTER),
    await engine.startTraining({ ...ADAPTER, dropout: 0.5 }),
  ];
  expect(await scored(trainer, "policy")).toEqual(
    await scored(plain, "policy", { dropoutSeed: 1 }),
  );
  const seen = [];
  await trainer.backward(
    sequences,
    1,
    (scores, i) => {
      seen[i] = scores;
      return scores.logprobs;
    },
    { dropoutSeed: 1 },
  );
  expect(await scored(trainer, "policy", { dropoutSeed: 1 })).toEqual(
    flat(seen),
  );
  expect(await scored(trainer, "policy", { dropoutSeed: 2 })).not.toEqual(
    flat(seen),
  );
});
