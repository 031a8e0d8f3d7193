/** What lies in Redis: its form, its size, and what happens when it is damaged. */

import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { groupFor, LINE, member, rollout, rollouts } from "./messages.ts";
import { connect, redisServer } from "./rig.ts";
import { eventually, never, surveyOf, takeOutcomes } from "./waiting.ts";

const [a, b] = ["a", "b"].map((id) => rollout(id));

function bullQueue(redis, name) {
  const connection = new Redis(redis.url);
  const queue = new Queue(name, {
    connection,
    prefix: "test:v1",
    skipMetasUpdate: true,
  });
  onTestFinished(async () => {
    await queue.close();
    connection.disconnect();
  });
  return queue;
}

test("BullMQ's own client reads the queues", async () => {
  const redis = await redisServer();
  const { queues } = connect(redis.url);
  await (await queues.open(LINE)).push([a, b]);
  await queues.take(1, never);
  const queue = bullQueue(redis, "rollouts.job.2");
  expect(await queue.getActive()).toMatchObject([{ id: "a.1", data: a }]);
  expect(await queue.getWaiting()).toMatchObject([{ id: "b.1", data: b }]);
});

test("no finished job is kept, and events are trimmed, also after a wipe", async () => {
  const redis = await redisServer();
  const { queues } = connect(redis.url);
  const channel = await queues.open(LINE);
  await redis.flush();
  await channel.push(rollouts(500));
  const batch = await queues.take(500, never);
  await Promise.all(
    batch.rollouts.map((one) => batch.answer(groupFor(one, [1]))),
  );
  await takeOutcomes(channel, 500);

  const keys = await redis.command("KEYS", "*.job.2:*");
  const kinds = new Set(keys.map((key) => key.split(":").at(-1)));
  expect(kinds).toEqual(new Set(["events", "id", "marker", "meta"]));
  for (const key of keys.filter((name) => name.endsWith(":events"))) {
    expect(await redis.command("XLEN", key)).toBeLessThan(250);
  }
});

test("messages that cannot be read are dropped, and said to be", async () => {
  const redis = await redisServer();
  const { queues, troubles } = connect(redis.url);
  const channel = await queues.open(LINE);
  await channel.push([...rollouts(4), a]);
  const key = (name) => `test:v1:rollouts.job.2:${name}`;
  await redis.command("HSET", key("r0.1"), "data", "{");
  await redis.command("HSET", key("r1.1"), "data", "null");
  await redis.command("HSET", key("r2.1"), "data", JSON.stringify(b));
  await redis.command("DEL", key("r3.1"));
  const batch = await queues.take(9, never);
  expect(batch.rollouts).toEqual([a]);
  expect(await surveyOf(channel)).toEqual({ "a.1": "held" });

  await bullQueue(redis, "groups.job.2").addBulk(
    [7, { type: "group" }, groupFor(b, [1])].map((data) => ({
      name: "x",
      data,
    })),
  );
  await batch.answer(groupFor(a, [1]));
  expect(await channel.take(never)).toEqual([groupFor(a, [1])]);
  expect(troubles).toEqual(
    Array(7).fill(expect.stringContaining("cannot be read")),
  );
  expect(await queues.depths()).toMatchObject([{ waiting: 0, answered: 0 }]);
});

test("records that cannot be read hide no others", async () => {
  const redis = await redisServer();
  const { queues, roster, troubles } = connect(redis.url);
  await queues.open(LINE);
  await roster.join(member("w"));
  await redis.command("HSET", "test:v1:lines", "bad", "?");
  await redis.command("HSET", "test:v1:members", "bad", '{"id":1}');
  await redis.command("ZADD", "test:v1:expiries", "+inf", "bad");
  await eventually(() => roster.members()).toEqual([member("w")]);
  expect(await queues.depths()).toMatchObject([LINE]);
  expect(troubles).toEqual([expect.stringContaining("cannot be read")]);
});
