/**
 * Answers rollouts as fast as Redis and the learner take them, with replies made
 * beforehand. It stands for many workers, whose own work is not what is measured.
 */

import { at, range } from "../../lib/arrays.ts";
import { randomStream } from "../../lib/random.ts";
import type { GradedReply } from "../../lib/transport/messages.ts";
import { connectRedis } from "../../lib/transport/redis/coordination.ts";

/** Qwen's, so an id needs more than 16 bits. */
const VOCABULARY = 151_936;
const WORDS =
  'the| of| pears| so| 12| ×| =| and| we| get|,|.\n| crates| \\frac| "left"| total| is| 7| which| means'.split(
    "|",
  );

const random = randomStream(process.pid);

/** Small ids and near-certain tokens are the common ones, as with a real model. */
function randomReply(tokens: number): GradedReply {
  const ids = range(tokens).map(() => Math.floor(VOCABULARY ** random()));
  const reward = Math.round(random());
  return {
    ids,
    mask: ids.map(() => 1),
    logprobs: ids.map(() => Math.fround(-8 * random() ** 4)),
    finished: true,
    text: ids.map((id) => at(WORDS, id % WORDS.length)).join(""),
    grade: { reward, parts: { number: reward }, correct: reward === 1 },
  };
}

const { queues } = connectRedis({
  url: process.env.COHORT_REDIS_URL ?? "",
  prefix: "cohort",
  leaseMs: 30_000,
  onTrouble: (msg) => console.log(JSON.stringify({ level: "warn", msg })),
});
console.log(JSON.stringify({ level: "info", msg: "Listening" }));

let stock: GradedReply[] | undefined;
for (;;) {
  const batch = await queues.take(16, new AbortController().signal);
  const { maxTokens } = at(batch.rollouts, 0).request;
  stock ??= range(256).map(() => randomReply(maxTokens));
  const choices = stock;
  await Promise.all(
    batch.rollouts.map(
      ({ id, issue, policy, request: { promptIds, seeds } }) => {
        const replies = seeds.map((seed) => at(choices, seed % choices.length));
        return batch.answer({
          type: "group",
          id,
          issue,
          policy,
          promptIds,
          replies,
        });
      },
    ),
  );
}
