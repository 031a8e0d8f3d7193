import assert from "node:assert";
import { sum } from "../../../lib/arrays.ts";
import {
  policyName,
  sequencesOf,
  ticketName,
} from "../../../lib/transport/messages.ts";
import {
  decodeMember,
  decodeOutcome,
  decodeRollout,
  encodeOutcome,
} from "../../../lib/transport/redis/wire.ts";
import {
  failureFor,
  groupFor,
  member,
  rollout,
} from "../../transport/messages.ts";
import { readFiles } from "../cases.ts";
import { defineTarget } from "../target.ts";

const order = rollout("a");
const episode = groupFor(order, [1]);
Object.assign(episode.replies[0], {
  ids: [5, 70_000, 6, 9],
  mask: [0, 1, 0, 1],
  logprobs: [-0.1, -2],
  actions: [1, 1],
  segments: [2, 2],
  transcript: [{ role: "assistant", content: "Hm." }],
});
const OUTCOMES = [
  groupFor(order, [1, null, "It threw."]),
  episode,
  failureFor(order, "No."),
];

/** No decoder throws, and a group that is decoded has a log-prob for each chosen token. */
export default defineTarget({
  seeds: () => [
    ...OUTCOMES.map(encodeOutcome).map(({ data, numbers }) => ({
      "outcome.json": data,
      numbers,
    })),
    { "rollout.json": JSON.stringify(order) },
    { "member.json": JSON.stringify(member("a")) },
  ],
  words: ['"u8"', '"u32"', '"f32"', '"f64"'],
  run(folder) {
    const { numbers, ...texts } = readFiles(folder);
    const data = String(Object.values(texts)[0]);
    decodeMember(data);
    const outcome = numbers && decodeOutcome({ data, numbers });
    const message = outcome ?? decodeRollout(data);
    if (!message) return;
    assert.ok(ticketName(message) + policyName(message.policy));
    if (outcome?.type !== "group") return;
    assert.ok(outcome.promptIds.every(Number.isInteger));
    for (const reply of outcome.replies) {
      const sequences = sequencesOf(outcome, reply);
      for (const { ids, mask } of sequences)
        assert.equal(ids.length, mask.length);
      assert.ok(reply.ids.every(Number.isInteger));
      assert.equal(
        sum(sequences.map(({ mask }) => sum(mask))),
        reply.logprobs.length,
      );
    }
  },
});
