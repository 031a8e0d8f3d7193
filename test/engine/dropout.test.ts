import { describe, expect, test } from "vitest";
import { range, sum } from "../../lib/arrays.ts";
import { drop, dropoutKeys } from "../../lib/engine/dropout.ts";
import { Compiler } from "../../lib/engine/xla/compiler.ts";
import { tf } from "../../lib/engine/xla/tensorflow.ts";
import { adapterLayout } from "../../lib/model/adapter.ts";
import { randomStream } from "../../lib/random.ts";
import {
  asSequence,
  joined,
  KERNELS,
  localEngine,
  randomIds,
  relativeError,
} from "./harness.ts";
import { adapterGradient } from "./passes.ts";

const mean = (values) => sum(values) / values.length;

test("a mask drops its share, scales the rest, and is unrelated to its neighbours", () => {
  const [rows, hidden, rate] = [256, 400, 0.2];
  const draw = dropoutKeys(
    { hidden, heads: 1, kvHeads: 1, headDim: 2 },
    { rate, seed: 1 },
    rows,
  );
  const program = new Compiler().program(({ x, keys }) => drop(x, keys));
  const masked = (keys) =>
    program({ x: tf.ones([rows, hidden]), keys }).dataSync();
  const { q, k } = draw(["q", "k"]);
  const mask = masked(q);

  expect(new Set(mask)).toEqual(new Set([0, 1.25]));
  // The bound is five standard deviations of such a mean.
  const expectMeanOfOne = (values) =>
    expect(Math.abs(mean(values) - 1)).toBeLessThan(0.012);
  expectMeanOfOne(mask);
  const shifted = (by) => mask.map((_, i) => mask[(i + by) % mask.length]);
  for (const other of [
    shifted(1),
    shifted(hidden),
    masked(k),
    masked(draw(["q"]).q),
  ]) {
    expectMeanOfOne(mask.map((value, i) => value * other[i]));
  }
});

describe("an adapter on some projections, with dropout", () => {
  const shape = { rank: 3, alpha: 6, targets: ["q", "o", "up"] };
  const { model, architecture } = localEngine("qwen2", KERNELS[0], "bf16", {
    recompute: true,
  });
  const { size, matrices } = adapterLayout(architecture, shape);
  const random = randomStream(2);
  const noise = (scale) =>
    range(2).map(() =>
      Float32Array.from(range(size), () => scale * (random() - 0.5)),
    );
  const adapter = { ...shape, layers: noise(0.3) };
  const sequences = range(3).map((i) => ({
    ...asSequence(randomIds(0, 6), randomIds(i + 1, 9)),
    coefficients: range(9).map(() => 2 * random() - 1),
  }));
  const run = (adapter, seed, on = model) =>
    adapterGradient(on, adapter, sequences, { dropout: { rate: 0.3, seed } });

  test("repeats itself for a seed, and not for another", () => {
    expect(run(adapter, 7)).toEqual(run(adapter, 7));
    const [one, other] = [7, 8].map((seed) =>
      joined(run(adapter, seed).logprobs),
    );
    expect(relativeError(one, other)).toBeGreaterThan(0.01);
  });

  test("leaves the base model's input whole", () => {
    const layers = adapter.layers.map((layer) => layer.slice());
    for (const { factor, offset, size } of matrices) {
      for (const layer of layers)
        if (factor === "B") layer.fill(0, offset, offset + size);
    }
    const [one, other] = [7, 8].map(
      (seed) => run({ ...shape, layers }, seed).logprobs,
    );
    expect(one).toEqual(other);
  });

  test("has the gradient of the loss under the forward pass's mask", () => {
    const exact = localEngine("qwen2", KERNELS[0], "float32").model;
    const gradient = run(adapter, 7, exact).layers;
    const direction = noise(1e-3);
    const loss = (sign) => {
      const layers = adapter.layers.map((layer, i) =>
        layer.map((value, j) => value + sign * direction[i][j]),
      );
      const { logprobs } = run({ ...shape, layers }, 7, exact);
      return dot(
        logprobs,
        sequences.map(({ coefficients }) => coefficients),
      );
    };
    expect((loss(1) - loss(-1)) / 2 / dot(gradient, direction)).toBeCloseTo(
      1,
      2,
    );
    expect(
      relativeError(joined(run(adapter, 7).layers), joined(gradient)),
    ).toBeLessThan(0.1);
  });
});

function dot(a, b) {
  const other = joined(b);
  return sum(joined(a).map((value, i) => value * other[i]));
}
