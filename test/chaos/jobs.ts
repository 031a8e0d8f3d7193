/** The cluster's user: submits seeded jobs over REST, and retries as a client should. */

import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { range } from "../../lib/arrays.ts";
import { packageRoot } from "../../lib/package.ts";
import { deriveSeed } from "../../lib/random.ts";
import { statusesOf } from "./records.ts";
import { until } from "./waiting.ts";

export const MODEL = join(packageRoot, "test/fixtures/models/llama");

/** One for each learner. */
const OPEN_JOBS = 2;
const STALENESS = [2, 0, 1, 4, 0];

/** It takes a while, so that a fault finds rollouts at the workers and graders. */
const LETTERS = `
export default {
  async group(inputs) {
    await new Promise((resolve) => setTimeout(resolve, 25));
    return inputs.map(({ reply }) => reply.replace(/[^a-z]/g, "").length / 6);
  },
};`;

export function writeJobFiles(folder) {
  const rows = range(50).map((i) => ({
    prompt: `${i + 10} + 1`,
    gold: i + 11,
  }));
  const text = rows.map((row) => JSON.stringify(row)).join("\n");
  fs.writeFileSync(join(folder, "rows.jsonl"), text);
  fs.writeFileSync(join(folder, "letters.mjs"), LETTERS);
}

export class Jobs {
  /** The ids that the API has answered with. */
  accepted = [];
  #cluster;
  #seed;
  #steps;
  #submitted = 0;
  #statuses = new Map();

  constructor(cluster, seed, steps) {
    this.#cluster = cluster;
    this.#seed = seed;
    this.#steps = steps;
  }

  statusOf(id) {
    const known = this.#statuses.get(id);
    const later = statusesOf(
      this.#cluster.store,
      id,
      (known?.sequence ?? 0) + 1,
    );
    this.#statuses.set(id, later.at(-1) ?? known);
    return this.#statuses.get(id);
  }

  open() {
    return this.accepted.filter((id) => {
      const { state, learner } = this.statusOf(id);
      return learner || !["succeeded", "failed", "cancelled"].includes(state);
    });
  }

  /** Keeps the learners busy until `signal` aborts. */
  async supply(signal) {
    while (!signal.aborted) {
      if (this.open().length < OPEN_JOBS) await this.submit();
      else await sleep(100);
    }
  }

  /** Gives a function that repeats the request, and so must give the same id. */
  async submit() {
    const index = this.#submitted++;
    const headers = {
      "content-type": "application/json",
      "idempotency-key": `chaos-${index}`,
    };
    const body = JSON.stringify(this.#job(index));
    const send = async () => (await this.#post("jobs", { headers, body })).id;
    const id = await send();
    this.accepted.push(id);
    return { id, repeat: send };
  }

  /** False if the job has gone past the states that allow it. */
  async steer(id, action) {
    return (await this.#post(`jobs/${id}/${action}`)).code !== "wrong-state";
  }

  #job(index) {
    return {
      name: `chaos-${index}`,
      model: MODEL,
      data: { train: "rows.jsonl", eval: "rows.jsonl" },
      rewards: [{ path: "letters.mjs", timeoutSeconds: 600 }],
      steps: this.#steps + index,
      seed: deriveSeed(this.#seed, "job", index) % 1000,
      batch: { prompts: 4, replies: 4 },
      sampling: { maxTokens: 4 },
      rollouts: {
        maxStaleness: STALENESS[index % STALENESS.length],
        maxTries: 2 + (index % 2),
      },
      precision: "float32",
      lora: { rank: 4 },
      optimizer: { learningRate: 0.0002 },
      eval: { limit: 4 },
      // Most keep every checkpoint, as evidence. The others cannot afford to lose one.
      checkpoint: {
        every: 2 + (index % 2),
        keep: index % 4 === 3 ? 1 : 100,
      },
    };
  }

  #post(path, request = {}) {
    return until(`an answer to POST /v1/${path}`, async () => {
      const [api] = this.#cluster.up("api");
      if (!api) return null;
      const reply = await fetch(`${api.url}/v1/${path}`, {
        method: "POST",
        ...request,
      })
        .then(async (response) => [response.status, await response.json()])
        .catch(() => null);
      if (!reply || reply[0] === 503) return sleep(200, null);
      const [status, body] = reply;
      if (status < 300 || body.code === "wrong-state") return body;
      throw new Error(
        `POST /v1/${path} gave ${status}: ${JSON.stringify(body)}`,
      );
    });
  }
}
