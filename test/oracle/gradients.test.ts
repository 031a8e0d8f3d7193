import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { toFloat32 } from "../../lib/model/floats.ts";
import { openSafetensors } from "../../lib/model/safetensors.ts";
import { KERNELS, localEngine } from "../engine/harness.ts";
import {
  adapterGradient,
  wholeGradient,
  wholePolicy,
} from "../engine/passes.ts";
import { FLOAT32_TOLERANCE, relativeError } from "./compare.ts";
import { FAMILIES, ORACLE_FOLDER, readReference } from "./reference.ts";

const [best] = KERNELS;
/** bf16 keeps 8 bits of each weight, and two layers of sharp attention spread that. */
const TOLERANCE = { float32: FLOAT32_TOLERANCE, bf16: 0.1 };

describe.each([
  ...FAMILIES.map((family) => [family, best, "float32"]),
  ...FAMILIES.map((family) => [family, best, "bf16"]),
  ["qwen2", "none", "float32"],
])("%s with kernels %s in %s", (family, kernels, precision) => {
  const reference = readReference(family);
  const sequences = reference.sequences.map((sequence) => ({
    ...sequence,
    entropies: sequence.coefficients.toReversed(),
  }));
  const file = join(ORACLE_FOLDER, "gradients", `${family}.safetensors`);
  const { model } = localEngine(family, kernels, precision);

  test("a loss of log-probs and entropies has transformers' gradient for every weight", () => {
    // Several micro-batches, so that the totals are added to.
    const gradient = wholeGradient(
      model,
      wholePolicy(model, family),
      sequences,
      { maxRows: 64 },
    );
    const expected = openSafetensors(file);
    expect(
      Object.keys(gradient)
        .map((name) => `all/${name}`)
        .sort(),
    ).toEqual(expected.names.filter((name) => name.startsWith("all/")).sort());
    for (const [name, values] of Object.entries(gradient)) {
      const error = relativeError(
        values,
        toFloat32(expected.read(`all/${name}`)),
      );
      expect(error, name).toBeLessThan(TOLERANCE[precision]);
    }
    expected.close();
  });

  if (family !== "llama") return;
  test.each([true, false])(
    "and PEFT's for the adapter, with the entropy announced: %s",
    (entropyGradient) => {
      const { layers } = adapterGradient(model, reference.adapter, sequences, {
        entropyGradient,
      });
      expect(reference.adapterError(layers, "adapter", file)).toBeLessThan(
        TOLERANCE[precision],
      );
    },
  );
});
