import { expect, test } from "vitest";
import { stepFlops } from "../../bench/training/flops.ts";
import type { Architecture } from "../../lib/model/architecture.ts";

test("useful FLOPs count a shared prefix once, as a worked example does", () => {
  const sizes = { hidden: 4, heads: 2, kvHeads: 1, headDim: 2, mlp: 8 };
  const architecture = { ...sizes, layers: 1, vocab: 10 } as Architecture;
  const step = {
    promptIds: [
      [1, 2],
      [1, 2],
    ],
    replyIds: [
      [3, 4, 9],
      [3, 5, 9],
    ],
  };
  // Inputs 1, 2, 3, 4 and 5 see 1, 2, 3, 4 and 4 keys; all but 1 need logits.
  const frozen = 2 * (16 + 8 + 8 + 16 + 3 * 32) * 5 + 2 * 40 * 4;
  const trained = 2 * (8 + 6 + 6 + 8 + 3 * 12) * 5;
  const attention = 2 * 2 * 4 * 14;
  const lora = { lora: { rank: 1, alpha: 1 }, loss: { beta: 0 } };
  expect(stepFlops(architecture, lora, step)).toBe(
    3 * frozen + 4 * trained + 4 * attention,
  );
  // Sampling, the reference, and three products for each matrix in learning.
  const allWeights = { lora: null, loss: { beta: 0.04 } };
  expect(stepFlops(architecture, allWeights, step)).toBe(
    5 * (frozen + attention),
  );
});
