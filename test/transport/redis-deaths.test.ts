/** Learners and workers that die or freeze, while Redis stays well. */

import { once } from "node:events";
import { expect, test } from "vitest";
import { groupFor, LINE, member, POLICY, rollout } from "./messages.ts";
import { connect, peer, redisServer, SHORT_LEASE } from "./rig.ts";
import { eventually, never, surveyOf, takeOutcomes } from "./waiting.ts";

const [a, b, c] = ["a", "b", "c"].map((id) => rollout(id));

/** It reports nothing abandoned in its first lease, which is short for that reason. */
async function learnerOn(url) {
  const node = connect(url, { leaseMs: 3000 });
  return { ...node, channel: await node.queues.open(LINE) };
}

test("a live worker's holds and listing outlast many leases", async () => {
  const redis = await redisServer();
  const channel = await connect(redis.url).queues.open(LINE);
  const worker = connect(redis.url, { leaseMs: SHORT_LEASE });
  await worker.roster.join(member("w"));
  await channel.push([a]);
  await worker.queues.take(1, never);
  const lock = "test:v1:rollouts.job.2:a.1:lock";
  const later = Date.now() + 3 * SHORT_LEASE;
  await eventually(
    async () => Date.now() > later && (await redis.command("PTTL", lock)),
  ).toBeGreaterThan(0);
  await eventually(() => worker.roster.members()).toEqual([member("w")]);
});

test("a killed worker's rollouts are abandoned, and it drops out", async () => {
  const redis = await redisServer();
  const { channel, roster } = await learnerOn(redis.url);
  const worker = peer(redis.url);
  await worker.ask("join", member("w"));
  await channel.push([a, b, c]);
  expect(await worker.ask("take", 2)).toEqual([a, b]);
  await eventually(() => roster.members()).toHaveLength(1);

  worker.child.kill("SIGKILL");
  await eventually(() => surveyOf(channel)).toEqual({
    "a.1": "abandoned",
    "b.1": "abandoned",
    "c.1": "waiting",
  });
  await eventually(() => roster.members()).toEqual([]);
  await channel.withdraw(["a.1"]);
  expect(await surveyOf(channel)).toEqual({
    "b.1": "abandoned",
    "c.1": "waiting",
  });
  expect(await redis.command("KEYS", "*a.1*")).toEqual([]);
});

test("a woken worker holds again what was not withdrawn, and may answer all", async () => {
  const redis = await redisServer();
  const { channel, roster } = await learnerOn(redis.url);
  const worker = peer(redis.url);
  await worker.ask("join", member("w"));
  await channel.push([a, b]);
  await worker.ask("take", 2);

  worker.child.kill("SIGSTOP");
  await eventually(() => surveyOf(channel)).toEqual({
    "a.1": "abandoned",
    "b.1": "abandoned",
  });
  await channel.withdraw(["a.1"]);
  worker.child.kill("SIGCONT");
  await eventually(() => surveyOf(channel)).toEqual({ "b.1": "held" });
  await eventually(() => roster.members()).toEqual([member("w")]);

  const groups = [groupFor(a, [1]), groupFor(b, [0])];
  for (const group of groups) await worker.ask("answer", group);
  expect(await takeOutcomes(channel, 2)).toEqual(groups);
  expect(await surveyOf(channel)).toEqual({});
  expect(await redis.command("KEYS", "*.1*")).toEqual([]);
});

test("a killed learner leaves no key, even when its worker answers late", async () => {
  const redis = await redisServer();
  const learner = peer(redis.url, 2000);
  const { queues } = connect(redis.url, { leaseMs: SHORT_LEASE });
  await learner.ask("join", member("l", "learner"));
  await learner.ask("open", LINE);
  await learner.ask("push", [a, b, c]);
  const batch = await queues.take(2, never);
  await batch.answer(groupFor(a, [1]));

  learner.child.kill("SIGKILL");
  await eventually(() => redis.command("KEYS", "*")).toEqual([]);
  await batch.answer(groupFor(b, [1]));
  expect(await redis.command("KEYS", "*")).toEqual([]);
});

test("a woken learner does no harm to the one that took over", async () => {
  const redis = await redisServer();
  const frozen = peer(redis.url);
  await frozen.ask("open", LINE);
  await frozen.ask("push", [a, b]);
  frozen.child.kill("SIGSTOP");
  const { queues } = connect(redis.url);
  await eventually(() => queues.depths()).toEqual([]);

  const line = { ...LINE, epoch: 3 };
  await (await queues.open(line)).push([rollout("a", { ...POLICY, ...line })]);
  const keys = async () => (await redis.command("KEYS", "*")).sort();
  const before = await keys();
  expect(before.filter((key) => key.includes("job.2"))).toEqual([]);

  frozen.child.kill("SIGCONT");
  for (const step of [["push", [c]], ["withdraw", ["a.1"]], ["close"]]) {
    await frozen.ask(...step);
    expect(await keys()).toEqual(before);
    expect(await queues.depths()).toMatchObject([{ ...line, waiting: 1 }]);
  }
});

test("a woken learner that nobody replaced has its line again", async () => {
  const redis = await redisServer();
  const frozen = peer(redis.url);
  const { queues } = connect(redis.url, { leaseMs: SHORT_LEASE });
  await frozen.ask("open", LINE);
  await frozen.ask("push", [a]);
  frozen.child.kill("SIGSTOP");
  await eventually(() => redis.command("KEYS", "*")).toEqual([]);
  frozen.child.kill("SIGCONT");
  await eventually(() => queues.depths()).toMatchObject([LINE]);
});

test.each(["there", "away"])(
  "closing lets a process end, with Redis %s",
  async (state) => {
    const redis = await redisServer();
    const { child, ask } = peer(redis.url, 60_000);
    await ask("join", member("w"));
    await ask("open", LINE);
    await ask("push", [a]);
    await ask("take", 1);
    if (state === "away") await redis.kill();
    child.disconnect();
    expect(await once(child, "exit")).toEqual([0, null]);
  },
);
