/** A learner or a worker in a process of its own, for a test to freeze or kill. */

import { connectRedis } from "../../lib/transport/redis/coordination.ts";

const [url, leaseMs] = process.argv.slice(2);
const coordination = connectRedis({
  url,
  prefix: "test",
  leaseMs: Number(leaseMs),
  onTrouble() {},
});
const { queues, roster } = coordination;
const state = { channel: null, batch: null };

const actions = {
  join: async (member) => void (await roster.join(member)),
  async open(line) {
    state.channel = await queues.open(line);
  },
  push: (rollouts) => state.channel.push(rollouts),
  withdraw: (names) => state.channel.withdraw(names),
  close: () => state.channel.close(),
  async take(limit) {
    state.batch = await queues.take(limit, new AbortController().signal);
    return state.batch.rollouts;
  },
  answer: (outcome) => state.batch.answer(outcome),
};

process.on("message", async ({ action, value }) => {
  process.send({ result: await actions[action](value) });
});
process.on("disconnect", () => coordination.close());
process.send({});
