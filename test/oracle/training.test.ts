import { describe, expect, test } from "vitest";
import { groupAdvantages } from "../../lib/algorithms/advantages.ts";
import { hasGradient, replyLoss } from "../../lib/algorithms/losses.ts";
import { at, sum } from "../../lib/arrays.ts";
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

const replies = trl.groups.flatMap(({ promptIds, replies }) => {
  const { advantages } = groupAdvantages(replies.map(({ reward }) => reward));
  return replies.map(({ ids }, index) => ({
    sequence: replySequence(promptIds, ids),
    tokens: ids.length,
    advantage: at(advantages, index),
  }));
});
const step = {
  replies: replies.length,
  tokens: sum(replies.map(({ tokens }) => tokens)),
};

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
      const trained = replies.filter(({ advantage }) =>
        hasGradient(settings, advantage),
      );
      const sequences = trained.map(({ sequence }) => sequence);
      const base = await engine().score(null, sequences, temperature);
      const trainer = await engine().startTraining(reference.adapter);
      let total = 0;
      await trainer.backward(sequences, temperature, ({ logprobs }, index) => {
        const share = replyLoss(settings, step, {
          advantage: at(trained, index).advantage,
          logprobs,
          referenceLogprobs: at(base, index).logprobs,
        });
        total += share.loss;
        return share.gradient;
      });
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
