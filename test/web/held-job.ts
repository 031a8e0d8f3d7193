/** A tiny job that stands still after its second step, until it is let go. */

import { range } from "../../lib/arrays.ts";
import { jsonLines } from "../api/records.ts";
import { JOB } from "../end-to-end/workspace.ts";

/** It waits on the third step's rows until a file `go` lies beside it. */
export const REWARD = `
import { existsSync } from "node:fs";
export default async function ({ reply, gold }) {
  while (Number(gold) > 8 && !existsSync(new URL("go", import.meta.url))) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  const letters = reply.replace(/[^a-z]/g, "").length;
  return { score: letters / Math.max(reply.length, 6), parts: { letters } };
}`;

const rows = range(12).map((i) => ({ prompt: `${i} + 1`, gold: i + 1 }));

export const ROWS = {
  "train.jsonl": jsonLines(rows),
  "eval.jsonl": jsonLines(rows.slice(0, 4)),
};

export const HELD_JOB = {
  ...JOB,
  data: { train: "train.jsonl", eval: "eval.jsonl", shuffle: false },
  rewards: [{ path: "held.ts", timeoutSeconds: 1000 }],
  rollouts: { maxStaleness: 0 },
  steps: 4,
};
