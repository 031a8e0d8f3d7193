/** Servers as operators set them up, rightly and wrongly. */

import { join } from "node:path";
import { expect, test } from "vitest";
import { InputError } from "../../lib/errors.ts";
import { Link } from "../../lib/transport/redis/link.ts";
import { examine } from "../../lib/transport/redis/troubles.ts";
import { parseRedisUrl } from "../../lib/transport/redis/url.ts";
import { LINE, member, rollout } from "./messages.ts";
import { connect, redisServer, roundTrip } from "./rig.ts";
import { eventually } from "./waiting.ts";

const PASSWORD = "s3cr@t/pa:ss#w?rd+%";
const ENCODED = encodeURIComponent(PASSWORD);

/** The trouble must be said, refuse calls, and hold no password. */
async function expectTrouble(url, words) {
  const node = connect(url);
  await eventually(() => node.trouble()).toContain(words);
  const error = await node.roster.members().catch((thrown) => thrown);
  expect(error.name).toBe("OutageError");
  expect(node.troubles.join()).toContain(words);
  expect(JSON.stringify([node.troubles, error.stack, error])).not.toContain(
    "s3cr",
  );
  await node.close();
}

test("a password works, and a wrong or missing one is named", async () => {
  const { url, port } = await redisServer({ password: PASSWORD });
  await roundTrip(connect(url));
  await expectTrouble(
    `redis://:${ENCODED}x@127.0.0.1:${port}`,
    "refused the user name or password",
  );
  await expectTrouble(`redis://127.0.0.1:${port}`, "wants a password");
});

test("a password that the server does not need does no harm", async () => {
  const { port } = await redisServer();
  await roundTrip(connect(`redis://:${ENCODED}@127.0.0.1:${port}`));
});

test("a user needs only its prefix, and is told what it lacks", async () => {
  const redis = await redisServer({ password: "other" });
  const user = (name, ...rules) =>
    redis.command(
      "ACL",
      "SETUSER",
      name,
      "on",
      `>${PASSWORD}`,
      "resetchannels",
      "+@all",
      "-@dangerous",
      ...rules,
    );
  const as = (name) => `redis://${name}:${ENCODED}@127.0.0.1:${redis.port}`;
  await user("enough", "~test:*", "&test:*");
  await user("deaf", "~test:*");
  await user("elsewhere", "~other:*");

  const enough = connect(as("enough"));
  await roundTrip(enough);
  expect(enough.troubles).toEqual([]);
  const deaf = connect(as("deaf"));
  await roundTrip(deaf);
  await eventually(() => deaf.troubles.join()).toContain(
    "denies this user pub/sub",
  );
  const elsewhere = connect(as("elsewhere"));
  await expect(elsewhere.roster.members()).rejects.toThrow("Widen its ACL");
});

test("databases and prefixes keep clusters apart", async () => {
  const { url } = await redisServer();
  const node = connect(`${url}/3`);
  await node.roster.join(member("w"));
  await (await node.queues.open(LINE)).push([rollout("a")]);
  for (const other of [connect(url), connect(`${url}/3`, { prefix: "else" })]) {
    expect(await other.roster.members()).toEqual([]);
    expect(await other.queues.depths()).toEqual([]);
  }
  expect(await connect(`${url}/3`).queues.depths()).toHaveLength(1);
  await expectTrouble(`${url}/99`, "has no such database");
  expect(() => connect(url, { prefix: "a b" })).toThrow(InputError);
});

test("an eviction policy is warned of once, and work goes on", async () => {
  const redis = await redisServer({ config: ["maxmemory-policy allkeys-lru"] });
  const node = connect(redis.url);
  await roundTrip(node);
  await redis.restart();
  await roundTrip(node);
  expect(node.trouble()).toBeNull();
  expect(node.troubles.filter((text) => text.includes("allkeys-lru"))).toEqual([
    expect.stringContaining("Set it to noeviction"),
  ]);
});

test("a replica and a sentinel are refused as what they are", async () => {
  const master = await redisServer();
  const replica = await redisServer({
    config: [`replicaof 127.0.0.1 ${master.port}`],
  });
  await expectTrouble(replica.url, "is a replica");
  await expectTrouble(
    (await redisServer({ sentinel: true })).url,
    "is a sentinel",
  );
});

test("cluster mode and an old version are read from INFO", async () => {
  const redis = await redisServer();
  const info = await redis.command("INFO");
  const faultIn = (text) => examine(parseRedisUrl(redis.url), text).fault;
  const withVersion = (text) =>
    info.replace(/redis_version:[\d.]+/, `redis_version:${text}`);
  expect(faultIn(withVersion("10.0.0"))).toBeNull();
  expect(faultIn(withVersion("6.0.16"))).toContain("needs 6.2 or later");
  expect(faultIn(info.replace("_mode:standalone", "_mode:cluster"))).toContain(
    "is in cluster mode",
  );
});

test("TLS checks the server's authority and name", async () => {
  const { url, port } = await redisServer({ tls: true, password: PASSWORD });
  await roundTrip(connect(url));
  await roundTrip(connect(`${url}&servername=redis.test`));
  await expectTrouble(`${url}&servername=other.test`, "for another name");
  await expectTrouble(`rediss://:${ENCODED}@127.0.0.1:${port}`, "?ca=FILE");
  await expectTrouble(`redis://:${ENCODED}@127.0.0.1:${port}`, "rediss://");
});

test("a socket that reports two errors, as TLS can, does not end the process", async () => {
  const { url } = await redisServer({ tls: true });
  const listener = { onChange() {}, onWarning() {} };
  const link = new Link(parseRedisUrl(url), 1000, listener);
  await eventually(() => link.up).toBe(true);
  const { stream } = link.client;
  stream.emit("error", new Error("first"));
  expect(() => stream.emit("error", new Error("second"))).not.toThrow();
  stream.destroy();
  await eventually(() => link.up).toBe(true);
  link.close();
});

test("a client certificate is sent", async () => {
  const { url, folder } = await redisServer({
    tls: true,
    config: ["tls-auth-clients yes"],
  });
  const file = (name) => encodeURIComponent(join(folder, `${name}.pem`));
  await roundTrip(connect(`${url}&cert=${file("cert")}&key=${file("key")}`));
  await expectTrouble(url, "cert=FILE");
});

/** A master, a replica that has caught up, and a sentinel that knows both. */
async function sentinelSet(secure) {
  const password = secure ? PASSWORD : undefined;
  const auth = secure ? [`masterauth "${PASSWORD}"`] : [];
  const config = [...auth, "repl-diskless-sync-delay 0"];
  const master = await redisServer({ tls: secure, password, config });
  const tls = secure && master.folder;
  const replica = await redisServer({
    tls,
    password,
    config: [...config, `replicaof 127.0.0.1 ${master.port}`],
  });
  await eventually(() => master.command("INFO")).toContain("state=online");
  const sentinel = await redisServer({
    sentinel: true,
    tls,
    password: secure ? "s3cr+t2" : undefined,
    config: [
      `sentinel monitor main 127.0.0.1 ${master.port} 1`,
      "sentinel down-after-milliseconds main 1000",
      "sentinel failover-timeout main 3000",
      ...(secure ? [`sentinel auth-pass main "${PASSWORD}"`] : []),
    ],
  });
  await eventually(async () =>
    String(await sentinel.command("SENTINEL", "REPLICAS", "main")),
  ).toContain("master-link-status,ok");
  return { master, replica, sentinel };
}

test("work goes on when Sentinel replaces a dead master", async () => {
  const { master, replica, sentinel } = await sentinelSet(false);
  const dead = await redisServer();
  await dead.kill();
  const hosts = `127.0.0.1:${dead.port},127.0.0.1:${sentinel.port}`;
  const node = connect(`redis+sentinel://${hosts}/main/2`);
  await node.roster.join(member("w"));
  await roundTrip(node);
  await master.kill();
  await roundTrip(node);
  // Sentinel gives out the new address a moment before it announces the switch,
  // at which ioredis connects once more. A read of the roster would not wait.
  await eventually(async () =>
    String(await sentinel.command("SENTINEL", "MASTER", "main")),
  ).toContain(`,port,${replica.port},`);
  await roundTrip(node, { ...LINE, epoch: LINE.epoch + 1 });
  expect(await node.roster.members()).toEqual([member("w")]);
  expect(await replica.command("INFO")).toMatch(/role:master.*db2:keys/s);
  await expectTrouble(
    `redis+sentinel://127.0.0.1:${sentinel.port}/other`,
    "master's name",
  );
});

test("a planned failover is followed, with TLS and both passwords", async () => {
  const { master, replica, sentinel } = await sentinelSet(true);
  const ca = encodeURIComponent(join(master.folder, "cert.pem"));
  const url = `rediss+sentinel://:${ENCODED}@127.0.0.1:${sentinel.port}/main?ca=${ca}`;
  const node = connect(`${url}&sentinel-password=s3cr+t2`);
  await roundTrip(node);
  await eventually(() => sentinel.command("SENTINEL", "FAILOVER", "main")).toBe(
    "OK",
  );
  await eventually(() => replica.command("INFO")).toContain("role:master");
  await node.roster.join(member("w"));
  await eventually(() => replica.command("HKEYS", "test:v1:members")).toEqual([
    "w",
  ]);
  await roundTrip(node);
  await expectTrouble(
    `${url}&sentinel-password=s3cr-wrong`,
    "sentinel-password",
  );
  await expectTrouble(url, "sentinel-password");
});
