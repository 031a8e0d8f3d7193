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
import { KERNELS, localEngine } from "../engine/harness.ts";
import { adapterGradient } from "../engine/passes.ts";
import { FLOAT32_TOLERANCE, relativeError } from "./compare.ts";
import { ORACLE_FOLDER, readReference, readValues } from "./reference.ts";

const folder = join(ORACLE_FOLDER, "nf4");
const [best] = KERNELS;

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
      const ops = choosePrimitives(kernels, "bf16");
      // Times the identity, each product is the matrix or its transpose.
      const [forward, backward] = new Compiler().program(
        ({ weight, x, dy, count }) => {
          const { value, grad } = tf.valueAndGrad((x) =>
            ops.linear(x, { weight }, count),
          )(x, dy);
          return [value, grad];
        },
      )({
        weight: uploadNf4(theirs),
        x: tf.eye(201, 167),
        dy: tf.eye(201),
        count: tf.scalar(201, "int32"),
      });
      const transposed = tf.transpose(tf.slice(forward, 0, 167));
      expect(relativeError(transposed.dataSync(), restored)).toBe(0);
      expect(relativeError(backward.dataSync(), restored)).toBe(0);
    },
  );
});

describe.each([
  ["llama", best, "float32"],
  ["llama-nf4", best, "float32"],
  ["qwen2-nf4", "none", "float32"],
  ["qwen2-nf4", best, "bf16"],
])("%s with kernels %s in %s", (name, kernels, precision) => {
  const reference = readReference(name.split("-")[0]);
  const expected = readValues("nf4/reference.json")[name];
  const { engine, model } = localEngine(name, kernels, precision, {
    quantize: "nf4",
  });
  const tolerance = precision === "bf16" ? 0.1 : FLOAT32_TOLERANCE;

  test("has PEFT's log-probs and gradient on bitsandbytes' weights", () => {
    const { layers, logprobs } = adapterGradient(
      model,
      reference.adapter,
      reference.sequences,
    );
    const error = relativeError(
      logprobs.flatMap((values) => [...values]),
      expected.logprobs.flat(),
    );
    expect(error).toBeLessThan(tolerance);
    const file = join(folder, "model.safetensors");
    expect(reference.adapterError(layers, name, file)).toBeLessThan(tolerance);
  });

  test.runIf(name === "llama-nf4")(
    "leaves the modules that it skipped as they are",
    () => {
      const plain = model.weights.layers.map((layer) =>
        ["q", "k", "down"].filter((key) => !isNf4(layer[key].weight)),
      );
      expect(plain).toEqual([["k", "down"], ["k"]]);
    },
  );

  test.runIf(precision === "bf16" && kernels !== "none")(
    "samples with the log-probs that the learner finds",
    async () => {
      const { promptIds } = reference;
      const [[sample]] = await engine.sample(null, [
        { promptIds, seeds: [1], temperature: 1, maxTokens: 12, stopIds: [] },
      ]);
      const ids = [...promptIds, ...sample.ids];
      const mask = range(ids.length).map((i) => Number(i >= promptIds.length));
      const [{ logprobs }] = await engine.score(null, [{ ids, mask }], 1);
      expect([...logprobs]).toEqual(sample.logprobs);
    },
  );
});
