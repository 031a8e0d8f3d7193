import { expect, onTestFinished, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { tf } from "../../lib/engine/xla/tensorflow.ts";
import { newVariable, readVariable } from "../../lib/engine/xla/variable.ts";
import "./harness.ts";

const zeros = (size) => newVariable({ element: "f32", shape: [size] });
const valuesOf = ({ handle }) =>
  tf.tidy(() => readVariable(handle).arraySync());

/** Gathers the names that TensorFlow is given, each of which it remembers. */
function watchNames() {
  const names = new Set();
  const backend = tf.backend();
  const { binding } = backend;
  function executeOp(op, attributes, ...rest) {
    const named = attributes.find(({ name }) => name === "shared_name");
    if (named) names.add(named.value);
    return binding.executeOp(op, attributes, ...rest);
  }
  backend.binding = Object.create(binding, { executeOp: { value: executeOp } });
  onTestFinished(() => {
    backend.binding = binding;
  });
  return names;
}

test("variables take no more names than are alive at once, and stay apart", () => {
  const names = watchNames();
  const lasting = zeros(1);
  for (const size of range(20).slice(2)) {
    const passing = zeros(size);
    expect(valuesOf(passing)).toEqual(Array(size).fill(0));
    expect(valuesOf(lasting)).toEqual([0]);
    passing.dispose();
  }
  lasting.dispose();
  expect(names.size).toBe(2);
});
