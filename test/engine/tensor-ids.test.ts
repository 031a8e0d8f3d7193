import { expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import {
  attribute,
  execute,
  liveTensors,
  tf,
} from "../../lib/engine/xla/tensorflow.ts";
import {
  asSequence,
  KERNELS,
  localEngine,
  randomAdapter,
  randomIds,
} from "./harness.ts";

const LAST_ID = 2 ** 31 - 1;

function countFrom(value) {
  const carrier = attribute.string("_cohort_tensor_counter", String(value));
  execute("NoOp", [carrier], [], 0);
}

/** A tensor gets its id when the binding first sees it. */
const idOf = (tensor) => tf.backend().getInputTensorIds([tensor])[0];

test.each([2 ** 31, 2 ** 32])(
  "as the counter passes %i, ids go round and pass over those in use",
  (edge) => {
    const before = liveTensors();
    countFrom(1);
    const old = tf.scalar(-1);
    expect(idOf(old)).toBe(1);

    countFrom(edge - 2);
    const tensors = range(5).map((value) => tf.scalar(value));
    expect(tensors.map(idOf)).toEqual([LAST_ID - 1, LAST_ID, 0, 2, 3]);
    const values = tf.tidy(() => tf.stack([old, ...tensors]).arraySync());
    expect(values).toEqual([-1, 0, 1, 2, 3, 4]);

    tf.dispose([old, tensors]);
    expect(liveTensors()).toBe(before);
  },
);

test("a step across the last id gives the same result, and frees all that it made", async () => {
  // The weights then hold the very ids that the counter comes round to.
  countFrom(0);
  const { engine, architecture } = localEngine("qwen3", KERNELS[0]);
  const promptIds = randomIds(0, 12);
  async function step() {
    const [replies] = await engine.sample(null, [
      { promptIds, seeds: [1, 2], temperature: 1, maxTokens: 8, stopIds: [] },
    ]);
    const trainer = await engine.startTraining(randomAdapter(architecture, 3));
    const scores = [];
    await trainer.backward(
      replies.map(({ ids }) => asSequence(promptIds, ids)),
      1,
      ({ logprobs }) => {
        scores.push(logprobs);
        return logprobs;
      },
    );
    await trainer.close();
    return { replies, scores, tensors: liveTensors() };
  }
  const expected = await step();

  countFrom(LAST_ID - 50);
  expect(await step()).toEqual(expected);
  expect(tf.tidy(() => idOf(tf.scalar(0)))).toBeLessThan(1e6);
});
