/** However a step's sequences are arranged, its gradient is the sum of their own. */

import { describe, expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { LOGIT_ROWS } from "../../lib/engine/buckets.ts";
import { packSequences } from "../../lib/engine/prefix-tree.ts";
import { randomStream, shuffled } from "../../lib/random.ts";
import {
  KERNELS,
  localEngine,
  randomAdapter,
  relativeError,
} from "./harness.ts";
import { adapterGradient, wholeGradient, wholePolicy } from "./passes.ts";

const SEEDS = [0, 1, 4, 5];

/** Groups behind one system message, with repeated replies and gaps in their masks. */
function randomStep(seed) {
  const random = randomStream(seed);
  const between = (low, high) => low + Math.floor(random() * (high - low + 1));
  // Few distinct tokens, so that replies often begin alike.
  const tokens = (low, high) =>
    range(between(low, high)).map(() => between(0, 2) * 97);
  const system = tokens(0, 9);
  const sequences = range(between(2, 3)).flatMap(() => {
    const prompt = [...system, ...tokens(1, 12)];
    const replies = range(between(3, 5)).map(() => tokens(1, 24));
    return [...replies, replies[0]].map((reply) => {
      const scored = reply.map((_, i) => Number(i === 0 || random() < 0.9));
      const signed = () => scored.filter(Boolean).map(() => 2 * random() - 1);
      return {
        ids: [...prompt, ...reply],
        mask: [...prompt.map(() => 0), ...scored],
        coefficients: signed(),
        entropies: seed % 2 ? signed() : undefined,
      };
    });
  });
  return { sequences, maxRows: between(20, 90) };
}

test("the steps share prefixes, split, and pass a chunk of logits", () => {
  const steps = SEEDS.map(randomStep);
  for (const { sequences, maxRows } of steps) {
    const [whole] = packSequences(sequences, 256);
    expect(whole.ids.length).toBeLessThan(
      sequences.flatMap(({ ids }) => ids.slice(1)).length,
    );
    expect(packSequences(sequences, maxRows).length).toBeGreaterThan(1);
    expect(packSequences(sequences, 0)).toHaveLength(sequences.length);
  }
  const edges = steps.map(
    ({ sequences }) => packSequences(sequences, 256)[0].edges.rows.length,
  );
  expect(Math.max(...edges)).toBeGreaterThan(LOGIT_ROWS);
});

describe.each([
  ["qwen3", "float32", 2e-5],
  // A shared row's gradient is summed before it is rounded to bf16, not after.
  ["qwen2", "bf16", KERNELS[0] === "avx2" ? 2e-5 : 2e-2],
])("%s in %s", (family, precision, tolerance) => {
  const [kept, recomputed] = [false, true].map(
    (recompute) =>
      localEngine(family, KERNELS[0], precision, { recompute }).model,
  );
  const adapter = randomAdapter(kept.options.architecture, 3);
  const policy = wholePolicy(kept, family);

  test.each([
    [
      "an adapter",
      (model, ...rest) => adapterGradient(model, adapter, ...rest).layers,
    ],
    ["all weights", (model, ...rest) => wholeGradient(model, policy, ...rest)],
  ])(
    "no split, packing, sharing or recomputation changes the gradient of %s",
    (_, gradientOf) => {
      for (const seed of SEEDS) {
        const { sequences, maxRows } = randomStep(seed);
        // With no room for two, each sequence runs alone and shares nothing.
        const alone = gradientOf(kept, sequences, { maxRows: 0 });
        const arranged = {
          packed: gradientOf(kept, sequences, { maxRows: 256 }),
          split: gradientOf(kept, shuffled(sequences, seed), { maxRows }),
          recomputed: gradientOf(recomputed, sequences, { maxRows }),
        };
        for (const [how, gradient] of Object.entries(arranged)) {
          for (const [name, expected] of Object.entries(alone)) {
            const error = relativeError(gradient[name], expected);
            expect(error, `seed ${seed}, ${how}, ${name}`).toBeLessThan(
              tolerance,
            );
          }
        }
      }
    },
  );
});
