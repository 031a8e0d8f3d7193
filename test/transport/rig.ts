/** Servers, connections and processes that end with the test that made them. */

import { fork } from "node:child_process";
import { once } from "node:events";
import { connect as connectSocket, createServer, type Socket } from "node:net";
import { expect, onTestFinished, vi } from "vitest";
import { connectRedis } from "../../lib/transport/redis/coordination.ts";
import { startRedis } from "../redis.ts";
import { groupFor, LINE, rollout } from "./messages.ts";
import { never } from "./waiting.ts";

/** For what a test waits to see expire. */
export const SHORT_LEASE = 400;

export async function redisServer(options = {}) {
  const redis = await startRedis(options);
  onTestFinished(() => redis.stop());
  return redis;
}

/** Also fails the test if a library prints anything. */
export function connect(url, settings = {}) {
  const spies = ["log", "warn", "error"].map((name) => vi.spyOn(console, name));
  spies.push(vi.spyOn(process, "emitWarning"));
  const troubles: string[] = [];
  const coordination = connectRedis({
    url,
    prefix: "test",
    leaseMs: 60_000,
    onTrouble: (message) => troubles.push(message),
    ...settings,
  });
  onTestFinished(async () => {
    await coordination.close();
    expect(spies.flatMap((spy) => spy.mock.calls)).toEqual([]);
  });
  return { ...coordination, troubles };
}

/** One rollout there, and its group back. */
export async function roundTrip({ queues }, line = LINE) {
  const channel = await queues.open(line);
  const sent = rollout("trip", { ...line, version: 0 });
  await channel.push([sent]);
  await (await queues.take(1, never)).answer(groupFor(sent, [1]));
  expect(await channel.take(never)).toContainEqual(groupFor(sent, [1]));
  await channel.close();
}

/** A process that runs `peer.ts`. `ask` has it do one thing, and waits. */
export function peer(url, leaseMs = SHORT_LEASE) {
  const child = fork(new URL("peer.ts", import.meta.url), [url, `${leaseMs}`], {
    execArgv: ["--import", "tsx"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const ready = once(child, "message");
  async function ask(action, value = null) {
    await ready;
    child.send({ action, value });
    return (await once(child, "message"))[0].result;
  }
  return { child, ask };
}

/** Stands before a Redis, and cuts a connection where `cutAt` gives an offset. */
export async function cuttingProxy(redis, cutAt) {
  const sockets = new Set<Socket>();
  const server = createServer((client) => {
    const upstream = connectSocket(redis.port, "127.0.0.1");
    for (const [from, to, way] of [
      [client, upstream, "request"],
      [upstream, client, "reply"],
    ]) {
      sockets.add(from.setNoDelay());
      from.on("error", () => {});
      from.on("close", () => to.end());
      from.on("data", (bytes) => {
        if (to.writableEnded) return;
        const offset = cutAt(bytes, way);
        if (offset === null) return to.write(bytes);
        to.end(bytes.subarray(0, offset));
        from.destroy();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `redis://127.0.0.1:${server.address().port}`;
}
