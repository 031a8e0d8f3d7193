/** Episodes on the real engine. */

import { afterAll, expect, test } from "vitest";
import { sum } from "../../lib/arrays.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { sequencesOf } from "../../lib/transport/messages.ts";
import { model } from "../transport/weights-contract.ts";
import { inProcess, named, play } from "./harness.ts";

const { folder } = model("qwen3");
const tokenizer = loadTokenizer(folder);
const engine = await startEngine({
  folder,
  precision: "float32",
  longestSequence: 256,
  plan: { threads: 1 },
});
afterAll(() => engine.close());

test("a turn reuses the cache of those before it, and the learner finds the sampler's log-probs", async () => {
  const before = (await engine.usage()).tokens.sampled;
  const [group] = await play({
    engine,
    tokenizer,
    ...inProcess({
      rewards: ["none"],
      create: ({ index }) => ({
        reset: () => `${index} starts`,
        step: ({ turn }) => ({ observation: `turn ${turn}`, done: turn === 5 }),
      }),
    }),
    rewards: named("none"),
    replies: 3,
    sampling: { maxTokens: 4, temperature: 0.8 },
  });
  const computed = (await engine.usage()).tokens.sampled - before;

  // Without reuse, five turns would take about three times as many.
  const total = sum(group.replies.map(({ ids }) => ids.length));
  expect(group.replies.map(({ actions }) => actions.length)).toEqual([5, 5, 5]);
  expect(computed).toBeLessThanOrEqual(total);
  expect(computed).toBeGreaterThan(0.8 * total);

  const sequences = group.replies.flatMap((reply) => sequencesOf(group, reply));
  const scores = await engine.score(null, sequences, 0.8);
  for (const [index, { logprobs }] of group.replies.entries()) {
    expect([...scores[index].logprobs]).toEqual(
      logprobs.map((value) => expect.closeTo(value, 3)),
    );
  }
});
