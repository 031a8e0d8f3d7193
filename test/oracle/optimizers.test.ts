import { join } from "node:path";
import { expect, test } from "vitest";
import { range, sum } from "../../lib/arrays.ts";
import { tensorsOf } from "../../lib/engine/executor.ts";
import { DynamicCode } from "../../lib/engine/optimizers/dynamic-code.ts";
import { Optimizer } from "../../lib/engine/optimizers/optimizer.ts";
import { rateShareAt } from "../../lib/engine/optimizers/schedule.ts";
import { choosePrimitives } from "../../lib/engine/primitives/choose.ts";
import { Compiler } from "../../lib/engine/xla/compiler.ts";
import { storageOf } from "../../lib/engine/xla/storage.ts";
import { tf } from "../../lib/engine/xla/tensorflow.ts";
import { toFloat32 } from "../../lib/model/floats.ts";
import { openSafetensors } from "../../lib/model/safetensors.ts";
import { joined, KERNELS } from "../engine/harness.ts";
import { FLOAT32_TOLERANCE, relativeError } from "./compare.ts";
import { ORACLE_FOLDER, readValues } from "./reference.ts";

const { parameters, cases, gradNorms, schedules } =
  readValues("optimizers.json");
const stored = openSafetensors(join(ORACLE_FOLDER, "optimizers.safetensors"));
const expected = (name) => toFloat32(stored.read(name));
const modelIn = (precision, kernels = KERNELS[0]) => ({
  options: {
    executor: new Compiler(),
    ops: choosePrimitives(kernels, precision),
  },
});
const exact = modelIn("float32");

/** As in optimizers.py. */
function noise(index, update) {
  const { shape } = parameters[index];
  const values = range(shape.reduce((a, b) => a * b)).map(
    (i) => (Math.sin(i * i * 0.37 + i * update + index) * (update + 2)) / 16,
  );
  return tf.tensor(values, shape);
}
const read = (tensors) => joined(tensors.map((tensor) => tensor.dataSync()));
const start = () => parameters.map((_, index) => noise(index, 0));

function train(settings, model = exact) {
  const optimizer = new Optimizer(model, parameters);
  const weights = start();
  const schedule = { schedule: "cosine", warmupUpdates: 2 };
  const norms = range(10).map(
    (done) =>
      optimizer.update(
        weights,
        (index) => noise(index, done + 1),
        settings,
        rateShareAt(schedule, done, 10),
      ).gradNorm,
  );
  return { weights: read(weights), norms, state: optimizer.state.tensors };
}

/** What the updates did, which the weights themselves would hide. */
function changeOf(weights) {
  const before = read(start());
  return Array.from(weights, (value, i) => value - before[i]);
}

function distance(actual, wanted) {
  const squares = (values) => sum(values.map((value) => value ** 2));
  const [a, b] = [changeOf(actual), changeOf(wanted)];
  return Math.sqrt(squares(a.map((value, i) => value - b[i])) / squares(b));
}

test.each(["adamw", "muon", "original muon"])(
  "ten updates of %s change the weights as PyTorch does",
  (name) => {
    const { weights, norms } = train(cases[name]);
    expect(relativeError(norms, gradNorms)).toBeLessThan(FLOAT32_TOLERANCE);
    const error = relativeError(changeOf(weights), changeOf(expected(name)));
    expect(error).toBeLessThan(FLOAT32_TOLERANCE);
  },
);

test.each(KERNELS)(
  "Muon in bf16 is as near to float32 as PyTorch's in bf16 is, with %s kernels",
  (kernels) => {
    const { weights } = train(cases.muon, modelIn("bf16", kernels));
    const theirs = distance(expected("muon in bf16"), expected("muon"));
    expect(distance(weights, expected("muon"))).toBeLessThan(theirs);
  },
);

test("8-bit AdamW is far nearer to bitsandbytes than float32 AdamW is, in 26% of the bytes", () => {
  const { weights, state } = train(cases.adamw8bit);
  const rounding = distance(expected("adamw"), expected("adamw8bit"));
  expect(distance(weights, expected("adamw8bit"))).toBeLessThan(rounding / 4);
  const bytes = tensorsOf(state[3]).map(
    (tensor) => tensor.size * (storageOf(tensor).element === "u8" ? 1 : 4),
  );
  expect(sum(bytes) / (8 * 66 * 64)).toBeCloseTo(0.26, 2);
});

test.each([
  ["signed code", 1, 127],
  ["unsigned code", 2, 0],
])(
  "the %s is bitsandbytes', and takes the nearest value",
  (name, parts, zero) => {
    const table = expected(name).subarray(zero);
    const code = new DynamicCode(parts);
    code
      .decode(tf.tensor1d(range(table.length)))
      .dataSync()
      .forEach((value, i) => {
        expect(Math.abs(value - table[i])).toBeLessThanOrEqual(1e-6 * table[i]);
      });
    for (const [share, above] of [
      [0, 0],
      [0.49, 0],
      [0.51, 1],
      [1, 1],
    ]) {
      const between = table
        .subarray(1)
        .map((next, i) => table[i] + share * (next - table[i]));
      expect([...code.encode(tf.tensor1d(between)).dataSync()]).toEqual(
        range(between.length).map((i) => i + above),
      );
    }
  },
);

test("8-bit state does not throw a weight whose gradient was once faint", () => {
  const optimizer = new Optimizer(exact, [parameters[3]]);
  const weights = [tf.zeros([66, 64])];
  const settings = { ...cases.adamw8bit, epsilon: 1e-8 };
  for (const faint of [1e-4, 0, 0]) {
    const gradient = new Float32Array(66 * 64).fill(1, 0, 1).fill(faint, 1, 2);
    optimizer.update(weights, () => tf.tensor(gradient, [66, 64]), settings, 1);
  }
  expect(Math.abs(read(weights)[1])).toBeLessThan(3 * settings.learningRate);
});

test.each(schedules)(
  "$schedule after $warmupUpdates updates or a share of $warmupShare has transformers' rates",
  ({ rates, ...schedule }) => {
    const ours = range(10).map(
      (update) => 0.5 * rateShareAt(schedule, update, 10),
    );
    expect(relativeError(ours, rates)).toBeLessThan(1e-12);
  },
);
