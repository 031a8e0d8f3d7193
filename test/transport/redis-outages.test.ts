/** Redis absent, wiped, restarted, frozen, full or cut off. */

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { OutageError } from "../../lib/errors.ts";
import { randomStream } from "../../lib/random.ts";
import { ticketName } from "../../lib/transport/messages.ts";
import { groupFor, LINE, member, rollout, rollouts } from "./messages.ts";
import {
  connect,
  cuttingProxy,
  redisServer,
  roundTrip,
  SHORT_LEASE,
} from "./rig.ts";
import { eventually, never, surveyOf, takeOutcomes } from "./waiting.ts";

const [a, b, c] = ["a", "b", "c"].map((id) => rollout(id));

/** A worker that holds `a`, while `b` waits. */
async function midStep(redis) {
  const [learner, worker] = [connect(redis.url), connect(redis.url)];
  const channel = await learner.queues.open(LINE);
  await worker.roster.join(member("w"));
  await channel.push([a, b]);
  return {
    learner,
    worker,
    channel,
    batch: await worker.queues.take(1, never),
  };
}

test("everything starts before Redis does", async () => {
  const redis = await redisServer();
  await redis.kill();
  let recoveries = 0;
  const node = connect(redis.url, { onRecovery: () => recoveries++ });
  expect(node.trouble()).toContain("has not answered yet");
  const membership = await node.roster.join(member("l", "learner"));
  await membership.update({ line: LINE });
  const channel = await node.queues.open(LINE);
  const waiting = [channel.push([a]), node.queues.take(1, never)];
  await expect(node.roster.members()).rejects.toThrow(OutageError);
  await expect(node.queues.depths()).rejects.toThrow(OutageError);
  expect(node.trouble()).toContain(`127.0.0.1:${redis.port} cannot be reached`);

  await redis.restart();
  expect((await Promise.all(waiting))[1].rollouts).toEqual([a]);
  expect(await node.roster.members()).toMatchObject([{ id: "l", line: LINE }]);
  expect([node.trouble(), node.troubles.length, recoveries]).toEqual([
    null,
    1,
    1,
  ]);
});

test("nothing that ends waits for an absent Redis", async () => {
  const redis = await redisServer();
  const { learner, worker, channel, batch } = await midStep(redis);
  const membership = await learner.roster.join(member("l", "learner"));
  await redis.kill();
  const stop = new AbortController();
  const takes = [channel.take(stop.signal), worker.queues.take(1, stop.signal)];
  const push = Promise.all(rollouts(20).map((one) => channel.push([one])));
  const answer = expect(batch.answer(groupFor(a, [1]))).rejects.toThrow(
    OutageError,
  );
  stop.abort(new Error("enough"));
  await Promise.all(
    takes.map((take) => expect(take).rejects.toThrow("enough")),
  );
  await Promise.all([
    batch.release(),
    membership.leave(),
    channel.close(),
    push,
  ]);
  await Promise.all([worker.close(), answer]);
});

test.each(["flush", "restart"])(
  "after a %s that loses all, lines and members return, and the survey shows the loss",
  async (fault) => {
    const redis = await redisServer();
    const { learner, worker, channel, batch } = await midStep(redis);
    const outcomes = takeOutcomes(channel, 2);
    await redis[fault]();
    expect(await surveyOf(channel)).toEqual({});
    await eventually(() => learner.roster.members()).toEqual([member("w")]);
    await eventually(() => worker.queues.depths()).toMatchObject([LINE]);

    const again = { ...b, issue: 2 };
    await batch.answer(groupFor(a, [1]));
    await channel.push([again]);
    await (await worker.queues.take(9, never)).answer(groupFor(again, [0]));
    expect(await outcomes).toEqual([groupFor(a, [1]), groupFor(again, [0])]);
  },
);

test("a restart with data blames no worker, though its locks ran out", async () => {
  const redis = await redisServer({ persistence: true });
  const channel = await connect(redis.url).queues.open(LINE);
  const { queues } = connect(redis.url, { leaseMs: SHORT_LEASE });
  await channel.push([a, b]);
  const batch = await queues.take(1, never);
  await redis.kill();
  await sleep(2 * SHORT_LEASE);
  await redis.restart();
  expect(await surveyOf(channel)).toEqual({ "a.1": "held", "b.1": "waiting" });
  await eventually(() => redis.command("KEYS", "*a.1:lock")).toHaveLength(1);
  await batch.answer(groupFor(a, [1]));
  expect(await channel.take(never)).toEqual([groupFor(a, [1])]);
});

test("an older snapshot brings back only what can be withdrawn or dropped", async () => {
  const redis = await redisServer();
  const { learner, worker, channel, batch } = await midStep(redis);
  const ended = await learner.queues.open({ job: "other", epoch: 1 });
  await ended.push([c]);
  await redis.command("SAVE");
  const line = { job: "other", epoch: 2 };
  await learner.queues.open(line);
  await ended.close();
  const second = await worker.queues.take(1, never);

  await redis.restart();
  for (const [held, sent] of [
    [batch, a],
    [second, b],
  ]) {
    await held.answer(groupFor(sent, [1]));
  }
  expect(await takeOutcomes(channel, 2)).toMatchObject([
    { id: "a" },
    { id: "b" },
  ]);
  expect(await surveyOf(channel)).toEqual({ "b.1": "waiting" });
  await channel.withdraw(["b.1"]);
  await eventually(() => redis.command("KEYS", "*other.1*")).toEqual([]);
  await Promise.all([learner.close(), worker.close()]);
  expect(await redis.command("KEYS", "*")).toEqual([]);
});

test("a frozen Redis is noticed, and used again when it wakes", async () => {
  const redis = await redisServer();
  const node = connect(redis.url, { leaseMs: 6000 });
  await roundTrip(node);
  process.kill(redis.pid, "SIGSTOP");
  await eventually(() => node.trouble()).toContain("does not answer");
  process.kill(redis.pid, "SIGCONT");
  await roundTrip(node);
});

test("scripts that Redis has forgotten are sent again", async () => {
  const redis = await redisServer();
  const { channel, batch } = await midStep(redis);
  await redis.command("SCRIPT", "FLUSH");
  await channel.push([c]);
  await batch.answer(groupFor(a, [1]));
  expect(await surveyOf(channel)).toEqual({
    "b.1": "waiting",
    "c.1": "waiting",
  });
});

test("a full Redis says so, can be drained, and holds pushes back", async () => {
  const redis = await redisServer();
  const { learner, channel, batch } = await midStep(redis);
  await batch.answer(groupFor(a, [1]));
  await redis.command("CONFIG", "SET", "maxmemory", 1);
  const push = channel.push([c]);
  await eventually(() => learner.trouble()).toContain("is full");
  expect(await channel.take(never)).toEqual([groupFor(a, [1])]);
  expect(await learner.queues.depths()).toMatchObject([{ answered: 0 }]);

  await redis.command("CONFIG", "SET", "maxmemory", 0);
  await push;
  expect(await surveyOf(channel)).toEqual({
    "b.1": "waiting",
    "c.1": "waiting",
  });
  await eventually(() => learner.trouble()).toBeNull();
});

test("rollouts whose delivery was cut are given back, not abandoned", async () => {
  const redis = await redisServer();
  let cuts = 0;
  const url = await cuttingProxy(redis, (bytes, way) =>
    way === "reply" && bytes.includes("Prompt b") && cuts++ === 0 ? 0 : null,
  );
  await (await connect(redis.url).queues.open(LINE)).push([a, b]);
  const { queues } = connect(url);
  const taken = [];
  while (taken.length < 2)
    taken.push(...(await queues.take(2, never)).rollouts);
  expect(taken).toEqual([a, b]);
  expect(cuts).toBe(2);
});

test("connections cut at any byte lose no rollout and no outcome", async () => {
  const redis = await redisServer();
  const random = randomStream(1);
  let cuts = 0;
  const url = await cuttingProxy(redis, ({ length }) => {
    if (random() > 0.04) return null;
    cuts++;
    return Math.floor(random() * (length + 1));
  });
  const nodes = [0, 1, 2].map(() => connect(url));
  const channel = await nodes[0].queues.open(LINE);
  const stop = new AbortController();
  const working = nodes.slice(1).map(async ({ queues }) => {
    for (;;) {
      const batch = await queues.take(3, stop.signal);
      for (const one of batch.rollouts) await batch.answer(groupFor(one, [1]));
    }
  });

  const sent = rollouts(300);
  const missing = new Set(sent.map(ticketName));
  for (let at = 0; at < sent.length; at += 5)
    await channel.push(sent.slice(at, at + 5));
  while (missing.size > 0) {
    for (const one of await channel.take(never))
      missing.delete(ticketName(one));
  }
  stop.abort();
  await Promise.allSettled(working);
  expect(cuts).toBeGreaterThan(20);
});
