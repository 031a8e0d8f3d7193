import { beforeAll, describe, expect, test } from "vitest";
import { at, range, sum } from "../../lib/arrays.ts";
import { FLOAT32_TOLERANCE, relativeError } from "./compare.ts";
import { KERNELS, useFloat32Engine } from "./float32-engine.ts";
import { FAMILIES, readReference, replySequence } from "./reference.ts";

function logSoftmax(logits: Float32Array) {
  const logTotal = Math.log(sum(Array.from(logits, Math.exp)));
  return Array.from(logits, (logit) => logit - logTotal);
}

function expectClose(actual: ArrayLike<number>, expected: ArrayLike<number>) {
  expect(relativeError(actual, expected)).toBeLessThan(FLOAT32_TOLERANCE);
}

describe.each(FAMILIES)("%s in float32", (family) => {
  const reference = readReference(family);
  const { promptIds, temperature, vocab } = reference;
  const sequences = reference.sequences.map(({ ids, mask }) => ({ ids, mask }));

  describe.each(KERNELS)("with kernels %s", (kernels) => {
    const engine = useFloat32Engine(reference.modelFolder, kernels);
    beforeAll(() => engine().loadAdapter("peft", reference.adapter));

    describe.each([
      { variant: "base", adapter: null },
      { variant: "adapted", adapter: "peft" },
    ] as const)("$variant", ({ variant, adapter }) => {
      const expected = reference[variant];

      test("gives transformers' logits over the whole vocabulary", async () => {
        const logits = reference.logits(variant);
        for (const position of [0, 9, promptIds.length - 1]) {
          const prefix = promptIds.slice(0, position + 1);
          const everyNext = range(vocab).map((id) =>
            replySequence(prefix, [id]),
          );
          const scores = await engine().score(adapter, everyNext, 1);
          const row = logits.subarray(position * vocab, (position + 1) * vocab);
          expectClose(
            scores.map(({ logprobs }) => at(logprobs, 0)),
            logSoftmax(row),
          );
        }
      });

      test("scores sequences that share prefixes as each is scored alone", async () => {
        const scores = await engine().score(adapter, sequences, temperature);
        expect(scores).toHaveLength(sequences.length);
        for (const [index, { logprobs, entropies }] of scores.entries()) {
          expectClose(logprobs, at(expected.logprobs, index));
          expectClose(entropies, at(expected.entropies, index));
        }
      });

      test("continues a prompt greedily as transformers does", async () => {
        const maxTokens = expected.greedy.ids.length;
        const groups = await engine().sample(adapter, [
          { promptIds, seeds: [0], temperature: 0, maxTokens, stopIds: [] },
        ]);
        const { ids, logprobs } = at(at(groups, 0), 0);
        expect(ids).toEqual(expected.greedy.ids);
        expectClose(logprobs, expected.greedy.logprobs);
      });
    });

    test("gives PEFT's gradient for every LoRA matrix", async () => {
      const trainer = await engine().startTraining(reference.adapter);
      const seen: Float32Array[] = [];
      await trainer.backward(sequences, temperature, ({ logprobs }, index) => {
        seen[index] = logprobs;
        return at(reference.sequences, index).coefficients;
      });
      const gradient = await trainer.gradient();
      await trainer.close();

      for (const [index, logprobs] of reference.adapted.logprobs.entries()) {
        expectClose(at(seen, index), logprobs);
      }
      const error = reference.adapterError(gradient, "gradient");
      expect(error).toBeLessThan(FLOAT32_TOLERANCE);
    });
  });
});
