/** Real messages, overheard in Redis and delivered again once they have been taken. */

import { connect } from "node:net";
import { createInterface } from "node:readline";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { within } from "../waiting.ts";
import { AIM_MS } from "./aim.ts";

const PREFIX = "cohort:v1";
const MESSAGES = 4;

const ESCAPES = { n: "\n", r: "\r", t: "\t", a: "\x07", b: "\b" };

/** The words of a line of MONITOR's. ioredis would garble their escapes. */
function wordsOf(line) {
  const byte = (_, hex, letter) =>
    hex
      ? String.fromCharCode(Number.parseInt(hex, 16))
      : (ESCAPES[letter] ?? letter);
  return [...line.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, word]) =>
    Buffer.from(word.replace(/\\(?:x(..)|(.))/g, byte), "latin1").toString(),
  );
}

async function overhear(port, kind) {
  const pattern = new RegExp(
    `^${PREFIX}:(${kind}\\.(.+)\\.(\\d+)):(train-[^:]+)$`,
  );
  const heard = [];
  const monitor = connect(port, "127.0.0.1");
  monitor.write("MONITOR\r\n");
  createInterface({ input: monitor }).on("line", (line) => {
    const [command, key, ...fields] = wordsOf(line);
    const [, queue, job, epoch, id] = pattern.exec(key) ?? [];
    if (!queue || !/^hm?set$/i.test(command) || !fields.includes("data"))
      return;
    if (heard.length > 0 && heard[0].queue !== queue) return;
    heard.push({
      key,
      queue,
      job,
      epoch,
      id,
      data: fields[fields.indexOf("data") + 1],
    });
  });
  await within(AIM_MS, () => heard.length >= MESSAGES);
  monitor.destroy();
  return heard;
}

/** `kind` is a queue's: "rollouts" or "groups". */
export const deliverTwice =
  (kind) =>
  async ({ cluster }) => {
    const client = new Redis({
      host: "127.0.0.1",
      port: cluster.redis.port,
      protocol: 2,
    });
    try {
      const heard = await overhear(cluster.redis.port, kind);
      if (heard.length === 0) return false;
      const [{ queue: name, job, epoch }] = heard;
      const keys = heard.map(({ key }) => key);
      const taken = () =>
        within(AIM_MS, async () => (await client.exists(keys)) === 0);
      const isOpen = async () =>
        (await client.hget(`${PREFIX}:lines`, job))?.startsWith(`${epoch} `);
      if (!(await taken()) || !(await isOpen())) return false;

      const queue = new Queue(name, {
        connection: client,
        prefix: PREFIX,
        skipMetasUpdate: true,
      });
      await queue.addBulk(
        heard.map(({ id, data }) => ({
          name: "message",
          data: JSON.parse(data),
          opts: { jobId: id },
        })),
      );
      await queue.close();
      await client.publish(
        `${PREFIX}:0:${kind === "groups" ? name : kind}`,
        "",
      );
      return !!((await taken()) && (await isOpen()));
    } finally {
      client.disconnect();
    }
  };
