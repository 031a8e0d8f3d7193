/** Real messages, overheard in Redis and delivered again once they have been taken. */

import { connect } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { within } from "../waiting.ts";
import { AIM_MS } from "./aim.ts";

const PREFIX = "cohort:v1";
const MESSAGES = 4;
const ESCAPES = { n: "\n", r: "\r", t: "\t", a: "\x07", b: "\b" };

/** The bytes of each word in a line of MONITOR's. ioredis would garble their escapes. */
function wordsOf(line) {
  const byte = (_, hex, letter) =>
    hex
      ? String.fromCharCode(Number.parseInt(hex, 16))
      : (ESCAPES[letter] ?? letter);
  return [...line.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, word]) =>
    Buffer.from(word.replace(/\\(?:x(..)|(.))/g, byte), "latin1"),
  );
}

/** Fills `heard` with the next few BullMQ jobs of one queue, by key, with every field. */
function overhear(port, kind, heard) {
  const pattern = new RegExp(
    `^${PREFIX}:(${kind}\\.(.+)\\.(\\d+)):(train-[^:]+)$`,
  );
  let chosen = null;
  const monitor = connect(port, "127.0.0.1");
  monitor.write("MONITOR\r\n");
  createInterface({ input: monitor }).on("line", (line) => {
    const [command, name, ...fields] = wordsOf(line);
    const [key, queue, job, epoch, id] = pattern.exec(String(name)) ?? [];
    if (!key || !/^h(mset|set|setnx)$/i.test(String(command))) return;
    const isNew = fields.some((field) => String(field) === "data");
    if (isNew) chosen ??= queue;
    if (isNew && queue === chosen && heard.size < MESSAGES) {
      heard.set(key, { queue, job, epoch, id, fields: [] });
    }
    heard.get(key)?.fields.push(...fields);
  });
  return monitor;
}

async function redeliver(client, kind, heard) {
  await within(AIM_MS, () => heard.size === MESSAGES);
  if (heard.size === 0) return false;
  const [{ queue, job, epoch }] = heard.values();
  const takenFromOpenLine = async () =>
    (await within(
      AIM_MS,
      async () => !(await client.exists([...heard.keys()])),
    )) && (await client.hget(`${PREFIX}:lines`, job))?.startsWith(`${epoch} `);
  if (!(await takenFromOpenLine())) return false;

  const adding = client.multi();
  for (const [key, { id, fields }] of heard) {
    adding.hset(key, ...fields).lpush(`${PREFIX}:${queue}:wait`, id);
  }
  await adding
    .publish(`${PREFIX}:0:${kind === "groups" ? queue : kind}`, "")
    .exec();
  return !!(await takenFromOpenLine());
}

/** `kind` is a queue's: "rollouts" or "groups". A copy that is unreadable is a miss. */
export const deliverTwice =
  (kind) =>
  async ({ cluster }) => {
    const { port } = cluster.redis;
    const client = new Redis({ host: "127.0.0.1", port, protocol: 2 });
    const heard = new Map();
    const monitor = overhear(port, kind, heard);
    let readable = true;
    cluster.onLog = ({ msg }) => {
      if (/^Dropped .* cannot be read/.test(msg)) readable = false;
    };
    try {
      const delivered = await redeliver(client, kind, heard);
      // A complaint may still be on its way to the log.
      await sleep(200);
      return delivered && readable;
    } finally {
      cluster.onLog = null;
      monitor.destroy();
      client.disconnect();
    }
  };
