import { describe, expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { eager, tensorsOf } from "../../lib/engine/executor.ts";
import { adamWStep } from "../../lib/engine/optimizers/adamw.ts";
import { packSequences } from "../../lib/engine/prefix-tree.ts";
import { choosePrimitives } from "../../lib/engine/primitives/choose.ts";
import { Compiler } from "../../lib/engine/xla/compiler.ts";
import { tf } from "../../lib/engine/xla/tensorflow.ts";
import { randomStream } from "../../lib/random.ts";
import { asSequence, KERNELS, randomIds, relativeError } from "./harness.ts";

const random = randomStream(1);
const filled = (shape, draw) =>
  tf.tensor(
    Float32Array.from({ length: tf.util.sizeFromShape(shape) }, draw),
    shape,
  );
/** Sums of these are exact in bf16 and float32 alike, so results must be equal. */
const signs = (...shape) => filled(shape, () => Math.floor(random() * 3) - 1);
/** Multiples of 1/64 within ±2, which bf16 holds exactly. */
const reals = (...shape) =>
  filled(shape, () => Math.floor(random() * 256) / 64 - 2);
const integers = (values) => tf.tensor(values, undefined, "int32");
const firstRows = (tensor, count) =>
  tensor.dataSync().subarray(0, (tensor.size / tensor.shape[0]) * count);

describe.each(KERNELS)("compiled with kernels: %s", (kernels) => {
  /**
   * Compares `body`'s value and gradients with the eager reference's. Padding rows
   * hold ordinary numbers and get no gradient, as in a real batch.
   */
  function expectSame({
    body,
    primals,
    constants = {},
    matrices = [],
    count,
    tolerance,
    precision = "bf16",
    upstream = reals,
  }) {
    const inputs = { primals, constants, count: tf.scalar(count, "int32") };
    const run = (executor, ops, dy) =>
      executor.program(({ primals, constants, count, dy }) => {
        const given = primals.map((x, i) =>
          matrices.includes(i) ? ops.matrix(x) : x,
        );
        const value = () => body(ops, given, constants, count);
        if (!dy) return [value()];
        const { value: y, grads } = tf.valueAndGrads(value)(given, dy);
        return [y, ...grads];
      })({ ...inputs, dy });
    const reference = choosePrimitives("none", "float32");
    const { shape } = run(eager, reference)[0];
    const real = tf.cast(tf.less(tf.range(0, shape[0]), count), "float32");
    const dy = tf.mul(
      upstream(...shape),
      tf.reshape(
        real,
        shape.map((n, i) => (i ? 1 : n)),
      ),
    );
    const expected = run(eager, reference, dy);
    const actual = run(
      new Compiler(),
      choosePrimitives(kernels, precision),
      dy,
    );
    expect(
      relativeError(firstRows(actual[0], count), firstRows(expected[0], count)),
    ).toBeLessThanOrEqual(tolerance);
    for (const i of range(primals.length)) {
      expect(actual[i + 1].shape).toEqual(primals[i].shape);
      expect(
        relativeError(actual[i + 1].dataSync(), expected[i + 1].dataSync()),
        `gradient ${i}`,
      ).toBeLessThanOrEqual(tolerance);
    }
  }

  test.each([
    // rows, real rows, inputs, outputs, rank
    [1, 1, 1, 1, 1],
    [5, 3, 7, 9, 2],
    [16, 16, 48, 96, 16],
    [40, 37, 33, 50, 17],
    [300, 289, 130, 67, 5],
    [9, 9, 24, 3301, 3],
    [70, 65, 3100, 20, 35],
  ])(
    "a linear map with LoRA, bias and residual is exact: %i rows (%i real), %i to %i, rank %i",
    (rows, count, inputs, outputs, rank) => {
      expectSame({
        body: (ops, [x, residual, a, b], { weight, bias }, count) =>
          ops.linear(
            x,
            { weight: ops.matrix(weight), bias, lora: { a, b }, residual },
            count,
          ),
        primals: [
          signs(rows, inputs),
          signs(rows, outputs),
          signs(rank, inputs),
          signs(outputs, rank),
        ],
        constants: {
          weight: signs(outputs, inputs),
          bias: signs(outputs),
        },
        matrices: [2, 3],
        upstream: signs,
        count,
        tolerance: 0,
      });
    },
  );

  test.each([
    // rows, real rows, inputs, each map's outputs
    [7, 5, 9, [3, 50, 17]],
    [200, 190, 48, [96, 16, 1700]],
  ])(
    "three maps of one input, two of them adapted, are exact: %i rows (%i real), %i to %j",
    (rows, count, inputs, outputs) => {
      const [first, , last] = outputs;
      expectSame({
        body(ops, [x, a, b, c, d], weights, count) {
          const pairs = [{ a, b }, undefined, { a: c, b: d }];
          const maps = weights.map((weight, i) => ({
            weight: ops.matrix(weight),
            lora: pairs[i],
          }));
          const ys =
            ops.linears?.(x, maps, count) ??
            maps.map((map) => ops.linear(x, map, count));
          return tf.concat(ys, 1);
        },
        primals: [
          signs(rows, inputs),
          ...[signs(4, inputs), signs(first, 4)],
          ...[signs(19, inputs), signs(last, 19)],
        ],
        constants: outputs.map((size) => signs(size, inputs)),
        matrices: [1, 2, 3, 4],
        upstream: signs,
        count,
        tolerance: 0,
      });
    },
  );

  test.each([1, 8191, 20_001])(
    "AdamW and a sum of squares on %i weights",
    (size) => {
      const moments = { betas: [0.9, 0.99], epsilon: 1e-3 };
      const step = { update: 3, learningRate: 0.1, clip: 0.5, decay: 0.9 };
      const inputs = {
        weights: reals(size),
        gradient: reals(size),
        state: {
          firstMoments: reals(size),
          secondMoments: tf.abs(reals(size)),
        },
        step: adamWStep(moments, step),
      };
      const run = (executor, ops) =>
        tensorsOf(
          executor.program((given) => [
            ops.adamW(given),
            ops.sumOfSquares(given.gradient),
          ])(inputs),
        ).map((tensor) => tensor.dataSync());
      const expected = run(eager, choosePrimitives("none", "float32"));
      run(new Compiler(), choosePrimitives(kernels, "bf16")).forEach(
        (actual, i) => {
          expect(relativeError(actual, expected[i])).toBeLessThan(1e-5);
        },
      );
    },
  );

  test.each([
    // rows, real rows, inputs, outputs
    [1, 1, 1, 1],
    [40, 37, 33, 50],
    [1400, 1311, 21, 10],
    [9, 8, 24, 3301],
  ])(
    "a matrix's own gradient is exact: %i rows (%i real), %i to %i",
    (rows, count, inputs, outputs) => {
      expectSame({
        body: (ops, [x, weight, bias], _, count) =>
          ops.linear(x, { weight, bias }, count),
        primals: [signs(rows, inputs), signs(outputs, inputs), signs(outputs)],
        matrices: [1],
        upstream: signs,
        count,
        tolerance: 0,
      });
    },
  );

  test.each(range(18).map((n) => n + 1))(
    "a plain linear map is right on %i rows",
    (count) => {
      const outputs = 16 * (1 + (count % 4)) - (count % 3);
      expectSame({
        body: (ops, [x], { weight, bias }, count) =>
          ops.linear(x, { weight: ops.matrix(weight), bias }, count),
        primals: [reals(18, 35)],
        constants: {
          weight: reals(outputs, 35),
          bias: count % 2 ? reals(outputs) : undefined,
        },
        count,
        tolerance: 1e-6,
      });
    },
  );

  test("a lookup gives a matrix's rows", () => {
    const [matrix, ids] = [reals(37, 21), [36, 0, 17, 17, 15]];
    const ops = choosePrimitives(kernels, "bf16");
    const rows = new Compiler().program(({ matrix, ids, count }) =>
      ops.lookup(ops.matrix(matrix), ids, count),
    )({
      matrix,
      ids: integers(ids),
      count: tf.scalar(5, "int32"),
    });
    expect(rows.arraySync()).toEqual(ids.map((id) => matrix.arraySync()[id]));
  });

  test.each([
    [3, 3],
    [57, 57],
    [72, 24],
    [576, 576],
  ])("a norm of rows %i wide, in parts of %i", (width, part) => {
    expectSame({
      body: (ops, [x, weight], _, count) => ops.norm(x, weight, 0.01, count),
      primals: [reals(50, width), reals(part)],
      count: 47,
      tolerance: 1e-5,
    });
  });

  test.each([2, 24, 64, 80])("RoPE on heads of %i", (headDim) => {
    const angles = reals(11, headDim / 2);
    expectSame({
      body: (ops, [x], angles, count) => ops.rotate(x, angles, count),
      primals: [reals(11, 3 * headDim)],
      constants: { cos: tf.cos(angles), sin: tf.sin(angles) },
      count: 10,
      tolerance: 1e-6,
    });
  });

  test.each([1, 10, 100])("SwiGLU with gates up to ±%i x 2", (scale) => {
    expectSame({
      body: (ops, [gate, up], _, count) => ops.swiglu(gate, up, count),
      primals: [tf.mul(reals(90, 107), scale), reals(90, 107)],
      count: 89,
      tolerance: 1e-6,
    });
  });

  test.each([5, 48, 107])(
    "SwiGLU straight from two linear maps of %i outputs",
    (outputs) => {
      expectSame({
        body(ops, [x], weights, count) {
          const [gate, up] = weights.map((weight) =>
            ops.linear(
              x,
              { weight: ops.matrix(weight), forSwiglu: true },
              count,
            ),
          );
          return ops.swiglu(gate, up, count);
        },
        primals: [signs(20, 9)],
        constants: [signs(outputs, 9), signs(outputs, 9)],
        count: 19,
        // The backward products may round their operands to bf16.
        tolerance: 2 ** -8,
      });
    },
  );

  test.each([
    [2, 0.5],
    [277, 1],
    [1031, 0.7],
    [515, 0.05],
  ])("log-probs over %i tokens at temperature %f", (vocab, temperature) => {
    expectSame({
      body: (ops, [logits], { targets, temperature }, count) =>
        ops.logprobs(logits, targets, temperature, count).logprobs,
      primals: [tf.mul(reals(30, vocab), 4)],
      constants: {
        targets: integers(randomIds(2, 30, vocab)),
        temperature: tf.scalar(temperature),
      },
      count: 28,
      tolerance: 2e-5,
    });
  });

  const HEADS = [
    // query heads, KV heads, head size, precision
    [1, 1, 2, "bf16"],
    [9, 3, 64, "bf16"],
    [14, 2, 24, "bf16"],
    [4, 2, 128, "bf16"],
    [4, 1, 80, "bf16"],
    [6, 2, 40, "float32"],
  ];
  // A GPU rounds the softmax for its next product, as flash attention does.
  const attentionError = (precision) =>
    kernels === "gpu" && precision === "bf16" ? 2 ** -7 : 1e-5;
  const system = randomIds(3, 5);
  const [tree] = packSequences(
    range(7).map((i) =>
      asSequence(
        [...system.slice(0, i ? 5 : 0), ...randomIds(i % 3, 19)],
        randomIds(10 + i, 1 + 6 * i),
      ),
    ),
    1000,
  );
  const rows = tree.ids.length + 3;
  const treeTensors = () => ({
    positions: integers(range(rows).map((row) => tree.positions[row] ?? 0)),
    ends: integers(range(rows).map((row) => tree.ends[row] ?? row + 1)),
  });
  const randomHeads = (heads, kvHeads, headDim) =>
    [heads, kvHeads, kvHeads].map((n) => reals(rows, n * headDim));

  test.each(HEADS)(
    "attention over a forest: %i heads on %i of size %i, %s",
    (heads, kvHeads, headDim, precision) => {
      expectSame({
        body: (ops, [q, k, v], tree, count) =>
          ops.attendTree({ q, k, v, headDim }, tree, count),
        primals: randomHeads(heads, kvHeads, headDim),
        constants: treeTensors(),
        count: tree.ids.length,
        tolerance: attentionError(precision),
        precision,
      });
    },
  );

  test("attention over paths that take many panels and chains", () => {
    const prompt = randomIds(4, 150);
    const [{ ids, positions, ends }] = packSequences(
      [1, 2, 3].map((i) =>
        asSequence(prompt.slice(0, 50 * i), randomIds(i, 37)),
      ),
      1000,
    );
    expectSame({
      body: (ops, [q, k, v], tree, count) =>
        ops.attendTree({ q, k, v, headDim: 32 }, tree, count),
      primals: [5, 1, 1].map((heads) => reals(ids.length, heads * 32)),
      constants: { positions: integers(positions), ends: integers(ends) },
      count: ids.length,
      tolerance: attentionError("bf16"),
    });
  });

  test.each(HEADS)(
    "attention over a cache filled in two calls equals that over the tree: %i heads on %i of size %i, %s",
    (heads, kvHeads, headDim, precision) => {
      const [q, k, v] = randomHeads(heads, kvHeads, headDim);
      const expected = choosePrimitives("none", "float32").attendTree(
        { q, k, v, headDim },
        treeTensors(),
      );
      const ops = choosePrimitives(kernels, precision);
      const compiler = new Compiler();
      const { cell, dispose } = compiler.cell(
        ops.cacheType(rows + 1, kvHeads, headDim),
      );
      const attend = compiler.program(({ heads, cell, paths, count }) =>
        ops.attendCache(heads, cell, paths, count),
      );
      const slotOf = (row) => rows - row;
      const path = (row) =>
        range(row + 1)
          .filter((ancestor) => tree.ends[ancestor] > row)
          .map(slotOf);
      for (const part of [range(40), range(tree.ids.length).slice(40)]) {
        const take = (x) => tf.gather(x, integers(part));
        const actual = attend({
          heads: { q: take(q), k: take(k), v: take(v), headDim },
          cell,
          paths: {
            positions: integers(part.map((row) => tree.positions[row])),
            table: integers(
              part.map((row) => range(70).map((i) => path(row)[i] ?? 0)),
            ),
            slots: integers(part.map(slotOf)),
          },
          count: tf.scalar(part.length, "int32"),
        });
        expect(
          relativeError(actual.dataSync(), take(expected).dataSync()),
        ).toBeLessThan(attentionError(precision));
      }
      dispose();
    },
  );

  function draw(logits, uniforms, temperature) {
    const ops = choosePrimitives(kernels, "bf16");
    const { ids, logprobs } = new Compiler().program(({ logits, draws }) =>
      ops.draw(logits, draws),
    )({
      logits: tf.tensor2d([logits.map(() => 0), logits]),
      draws: {
        count: tf.scalar(uniforms.length, "int32"),
        rows: integers(uniforms.map(() => 1)),
        uniforms: tf.tensor1d(uniforms),
        temperatures: tf.fill([uniforms.length], temperature),
      },
    });
    return { ids: [...ids.dataSync()], logprobs: [...logprobs.dataSync()] };
  }

  test("evenly spaced uniforms draw each token in proportion to its probability", () => {
    const logits = range(1100).map((id) =>
      id % 97 === 0 ? 6 + random() : random(),
    );
    const weights = logits.map((logit) => Math.exp(logit / 0.8));
    const total = weights.reduce((a, b) => a + b);
    const { ids, logprobs } = draw(
      logits,
      range(4000).map((i) => (i + 0.5) / 4000),
      0.8,
    );
    for (const [id, weight] of weights.entries()) {
      const drawn = ids.filter((drawn) => drawn === id).length;
      expect(Math.abs(drawn - (4000 * weight) / total)).toBeLessThan(1.01);
    }
    expect(
      relativeError(
        logprobs,
        ids.map((id) => Math.log(weights[id] / total)),
      ),
    ).toBeLessThan(1e-5);
  });

  test("no uniform draws a token that has no probability", () => {
    const logits = range(600).map((id) => (id === 30 || id === 550 ? 0 : -200));
    expect(draw(logits, [0, 1 - 2 ** -24], 1).ids).toEqual([30, 550]);
  });

  test("a log-prob is taken after the temperature", () => {
    expect(draw([2, 0], [0.5], 0.5).logprobs[0]).toBeCloseTo(-0.01815, 5);
  });

  test("temperature 0 takes the first of the likeliest tokens, whatever the uniform", () => {
    const { ids, logprobs } = draw([0, 3, 1, 3], [0, 0.5, 0.99], 0);
    expect(ids).toEqual([1, 1, 1]);
    expect(logprobs[0]).toBeCloseTo(
      3 - Math.log(1 + Math.E + 2 * Math.exp(3)),
      5,
    );
  });
});
