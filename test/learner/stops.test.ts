/** Given tokens, from the sampler's reply through a worker to what the loss sees. */

import { expect, test } from "vitest";
import { Reply } from "../../lib/engine/reply.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { trainingReplies } from "../../services/learner/training-replies.ts";
import { sampleReplies } from "../../services/rollout-worker/replies.ts";
import { POLICY, rollout } from "../transport/messages.ts";

const model = "test/fixtures/models/llama";
const tokenizer = loadTokenizer(model);
const job = resolveJob({ model, data: "x", loss: { maskCutOff: true } }, ".");

async function trainedOn(tokens, settings) {
  const drawn = (request) =>
    new Promise((done) => {
      const reply = new Reply(request, 0, tokenizer.spell, done);
      for (const id of tokens)
        if (!reply.ended) reply.take({ id, logprob: -1 });
    });
  const engine = { sample: async (_, [request]) => [[await drawn(request)]] };
  const loaded = {
    policy: POLICY,
    model: { engine, tokenizer },
    adapter: null,
  };
  const asked = rollout("a", POLICY, { promptIds: [7], ...settings });
  const signal = new AbortController().signal;
  const [replies] = await sampleReplies({}, loaded, [asked], signal);
  const [[{ sequences }]] = trainingReplies(
    job,
    [{ promptIds: [7], replies }],
    [[1]],
  );
  return { finished: replies[0].finished, sequences };
}

test.each([
  ["the second of two stop ids", [31, 44, 9], { stopIds: [5, 9] }],
  ["an end token that models also pad with", [17, 23, 2], { stopIds: [2] }],
  ["a stop id at the very cap", [31, 44, 9], { stopIds: [9], maxTokens: 3 }],
  ["a stop string", [70, 71, 72], { stop: [tokenizer.spell([71, 72])] }],
])("%s finishes a reply, and is trained on", async (_, tokens, settings) => {
  expect(await trainedOn([...tokens, 50], settings)).toEqual({
    finished: true,
    sequences: [{ ids: [7, ...tokens], mask: [0, 1, 1, 1] }],
  });
});

test("a reply that meets no stop is cut off, and masked", async () => {
  expect(await trainedOn([31, 44, 8, 50, 9], { stopIds: [5, 9] })).toEqual({
    finished: false,
    sequences: [],
  });
});
