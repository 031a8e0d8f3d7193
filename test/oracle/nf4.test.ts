import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { choosePrimitives } from "../../lib/engine/primitives/choose.ts";
import { isNf4, uploadNf4 } from "../../lib/engine/primitives/nf4.ts";
import { Compiler } from "../../lib/engine/xla/compiler.ts";
import { tf } from "../../lib/engine/xla/tensorflow.ts";
import { readNf4 } from "../../lib/model/bitsandbytes.ts";
import { toFloat32 } from "../../lib/model/floats.ts";
import { quantizeNf4 } from "../../lib/model/nf4.ts";
import { openWeights } from "../../lib/model/weights.ts";
import { randomStream } from "../../lib/random.ts";
import {
  asSequence,
  isPlain,
  joined,
  KERNELS,
  localEngine,
  randomIds,
} from "../engine/harness.ts";
import { adapterGradient } from "../engine/passes.ts";
import { FLOAT32_TOLERANCE, relativeError } from "./compare.ts";
import { ORACLE_FOLDER, readReference, readValues } from "./reference.ts";

const folder = join(ORACLE_FOLDER, "nf4");
const [best] = KERNELS;

/** x Wᵀ and dy W. */
function products(kernels, inputs, precision = "bf16") {
  const ops = choosePrimitives(kernels, precision);
  return new Compiler().program(({ weight, x, dy }) => {
    const count = tf.scalar(x.shape[0], "int32");
    const { value, grad } = tf.valueAndGrad((x) =>
      ops.linear(x, { weight }, count),
    )(x, dy);
    return [value, grad];
  })(inputs);
}

describe("a matrix of three groups", () => {
  const shape = [201, 167];
  const file = openWeights(folder);
  const theirs = readNf4(file, "matrix", shape);
  const original = toFloat32(file.read("original", shape));
  const restored = toFloat32(file.read("restored", shape));
  file.close();

  test("is quantised as bitsandbytes does it", () => {
    const ours = quantizeNf4(original, shape);
    // The last block is short, and what pads it means nothing.
    const length = ours.blocks.length - 33;
    expect(ours.blocks.subarray(0, length)).toEqual(
      theirs.blocks.subarray(0, length),
    );
    expect(ours.blocks.at(-1)).toBe(theirs.blocks.at(-1));
    expect(ours.levels).toEqual(theirs.levels);
    for (const key of ["steps", "groups"]) {
      expect(relativeError(ours[key], theirs[key]), key).toBeLessThan(1e-6);
    }
    expect(ours.offset / theirs.offset).toBeCloseTo(1, 6);
  });

  test.each(KERNELS)(
    "has its bf16 values in both products, with kernels %s",
    (kernels) => {
      // Times the identity, each product is the matrix or its transpose.
      const [forward, backward] = products(kernels, {
        weight: uploadNf4(theirs),
        x: tf.eye(201, 167),
        dy: tf.eye(201),
      });
      const transposed = tf.transpose(tf.slice(forward, 0, 167));
      expect(relativeError(transposed.dataSync(), restored)).toBe(0);
      expect(relativeError(backward.dataSync(), restored)).toBe(0);
    },
  );
});

describe("a model in NF4", () => {
  const load = (name, precision) =>
    localEngine(name, best, precision, { quantize: "nf4" });

  test.each([
    ["llama", "float32"],
    ["llama-nf4", "bf16"],
    ["qwen2-nf4", "float32"],
  ])(
    "%s in %s has PEFT's log-probs and gradient on bitsandbytes' weights",
    (name, precision) => {
      const reference = readReference(name.split("-")[0]);
      const expected = readValues("nf4/reference.json")[name];
      const { model } = load(name, precision);
      const tolerance = precision === "bf16" ? 0.1 : FLOAT32_TOLERANCE;
      const { layers, logprobs } = adapterGradient(
        model,
        reference.adapter,
        reference.sequences,
      );
      expect(
        relativeError(joined(logprobs), expected.logprobs.flat()),
      ).toBeLessThan(tolerance);
      const file = join(folder, "model.safetensors");
      expect(reference.adapterError(layers, name, file)).toBeLessThan(
        tolerance,
      );
    },
  );

  test("keeps the modules that its checkpoint skipped as they are", () => {
    const plain = load("llama-nf4", "bf16").model.weights.layers.map((layer) =>
      ["q", "k", "down"].filter((key) => !isNf4(layer[key].weight)),
    );
    expect(plain).toEqual([["k", "down"], ["k"]]);
  });

  test("samples with the log-probs that the learner finds", async () => {
    const { engine } = load("qwen2-nf4", "bf16");
    const promptIds = randomIds(1, 19);
    const [[sample]] = await engine.sample(null, [
      { promptIds, seeds: [1], temperature: 1, maxTokens: 12, stopIds: [] },
    ]);
    const [{ logprobs }] = await engine.score(
      null,
      [asSequence(promptIds, sample.ids)],
      1,
    );
    expect(relativeError(logprobs, sample.logprobs)).toBeLessThanOrEqual(
      isPlain(best) ? 0.02 : 0,
    );
  });
});

test.each(
  KERNELS.filter((kernels) => kernels !== "none").flatMap((kernels) => [
    [kernels, "bf16"],
    [kernels, "float32"],
  ]),
)(
  "a matrix of several slabs gives plain XLA's products, with kernels %s in %s",
  (kernels, precision) => {
    const random = randomStream(0);
    const shape = [3301, 72];
    const values = Float32Array.from(range(3301 * 72), () => random() - 0.5);
    const whole = (shape) =>
      tf.floor(tf.randomUniform(shape, -3, 4, "float32", 1));
    const inputs = {
      weight: uploadNf4(quantizeNf4(values, shape)),
      x: whole([70, 72]),
      dy: whole([70, 3301]),
    };
    const [ours, plain] = [kernels, "none"].map((one) =>
      products(one, inputs, precision),
    );
    for (const i of [0, 1]) {
      expect(
        relativeError(ours[i].dataSync(), plain[i].dataSync()),
      ).toBeLessThan(1e-5);
    }
  },
);
