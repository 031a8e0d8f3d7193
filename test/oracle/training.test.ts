import { describe, expect, test } from "vitest";
import { batchAdvantages } from "../../lib/algorithms/advantages.ts";
import { at } from "../../lib/arrays.ts";
import { accumulateGradient } from "../../services/learner/gradient.ts";
import { lossMetrics } from "../../services/learner/step-metrics.ts";
import { jobWith } from "../algorithms/job.ts";
import { FLOAT32_TOLERANCE, relativeError } from "./compare.ts";
import { KERNELS, useFloat32Engine } from "./float32-engine.ts";
import {
  readReference,
  readValues,
  replySequence,
  type TrainingValues,
} from "./reference.ts";

const reference = readReference("llama");
const { temperature } = reference;
const { adamw, trl } = readValues<TrainingValues>("llama/reference.json");

const replies = trl.groups.flatMap(({ promptIds, replies }, group) => {
  const [advantages] = batchAdvantages(jobWith().advantages, [], [replies]);
  return replies.map(({ ids }, index) => ({
    group,
    advantage: at(advantages, index),
    sequences: [replySequence(promptIds, ids)],
    actions: [ids.length],
    samplerLogprobs: ids.map(() => 0),
  }));
});

describe.each(KERNELS)("training with kernels %s", (kernels) => {
  const engine = useFloat32Engine(reference.modelFolder, kernels);

  test("three clipped AdamW steps end at torch's weights", async () => {
    const trainer = await engine().startTraining(reference.adapter);
    const sequences = reference.sequences.map(({ ids, mask }) => ({
      ids,
      mask,
    }));
    const gradNorms: number[] = [];
    for (const _ of adamw.gradNorms) {
      await trainer.backward(
        sequences,
        temperature,
        (_, index) => at(reference.sequences, index).coefficients,
      );
      gradNorms.push((await trainer.update(adamw.settings)).gradNorm);
    }
    const { layers } = await trainer.adapter();
    await trainer.close();

    const normError = relativeError(gradNorms, adamw.gradNorms);
    expect(normError).toBeLessThan(FLOAT32_TOLERANCE);
    const error = reference.adapterError(layers, "adamw");
    expect(error).toBeLessThan(FLOAT32_TOLERANCE);
  });

  // TRL runs every reply. Without a KL term we skip the flat group.
  test.each(trl.cases)(
    "a $settings.type step with beta $settings.beta has TRL's loss and gradients",
    async ({ settings, loss, gradient }) => {
      const sequences = replies.flatMap((reply) => reply.sequences);
      const base = await engine().score(null, sequences, temperature);
      const trainer = await engine().startTraining(reference.adapter);
      const shares = await accumulateGradient(
        trainer,
        jobWith({ loss: settings, sampling: { temperature } }),
        replies.map((reply, index) => ({
          ...reply,
          referenceLogprobs: at(base, index).logprobs,
        })),
      );
      const total = lossMetrics([shares]).loss;
      const layers = await trainer.gradient();
      await trainer.close();

      // Absolute, as the grpo loss without KL is 0.
      expect(Math.abs(total - loss)).toBeLessThan(
        FLOAT32_TOLERANCE * Math.max(Math.abs(loss), 0.01),
      );
      const error = reference.adapterError(layers, gradient);
      expect(error).toBeLessThan(FLOAT32_TOLERANCE);
    },
  );
});
