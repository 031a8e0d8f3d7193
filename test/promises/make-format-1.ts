/**
 * Made `test/fixtures/format-1`, with the product. Those files stand for the ones
 * that users hold, so they are never made again. A later format gets its own.
 */

import fs from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { range } from "../../lib/arrays.ts";
import { FORMAT_1, LETTERS, MODEL, productIn } from "./format-1.ts";

const SMALL = {
  model: MODEL,
  batch: { prompts: 2, replies: 4 },
  sampling: { maxTokens: 6 },
  lora: { rank: 1, targets: ["q_proj", "v_proj"] },
  optimizer: { learningRate: 0.001 },
  checkpoint: { every: 1 },
};

const SUMS = { type: "generator", name: "small-sums" };

/** Finished, with `best/` and a logger. Its plan is one that every CPU can follow. */
const LOCAL = {
  ...SMALL,
  data: { train: SUMS, eval: SUMS },
  eval: { limit: 2 },
  rewards: [{ type: "regex", pattern: "^[^a-z]*[a-z]" }],
  steps: 2,
  checkpoint: { every: 1, best: true },
  loggers: { tensorboard: true },
  engine: { kernels: "none", threads: 1 },
};

/** So that the job is paused after exactly two steps. */
const STALLING = LETTERS.replace(
  "({ reply }) =>",
  "({ reply, row }) => row.gold > 4 ? new Promise((end) => setTimeout(end, 1e5)) :",
);

if (fs.existsSync(FORMAT_1)) throw new Error(`${FORMAT_1} is already there.`);
const folder = fs.mkdtempSync(join(tmpdir(), "cohort-format-"));
const { cohort, serving } = productIn(folder, STALLING);

fs.writeFileSync(
  join(folder, "job.json"),
  `${JSON.stringify(LOCAL, null, 2)}\n`,
);
await cohort("train", "job.json", "--out", "run");

await serving(async (client) => {
  async function upload(name: string, rows: object[]): Promise<string> {
    const text = rows.map((row) => `${JSON.stringify(row)}\n`).join("");
    fs.writeFileSync(join(folder, name), text);
    return (await client.uploadDataset(join(folder, name))).path;
  }
  const rows = range(8).map((i) => ({ prompt: `${i} + 1`, gold: i + 1 }));
  const chats = rows.slice(0, 2).map(({ prompt, gold }) => ({
    messages: [
      { role: "user", content: prompt },
      { role: "assistant", content: String(gold) },
    ],
  }));
  const { id } = await client.submit({
    ...SMALL,
    name: "paused at step 2",
    data: {
      train: await upload("sums.jsonl", rows),
      eval: await upload("held-out.jsonl", rows.slice(0, 2)),
      shuffle: false,
    },
    sft: { data: await upload("chats.jsonl", chats) },
    rewards: [{ path: "letters.ts", timeoutSeconds: 100 }],
    loss: { type: "dapo", beta: 0.01 },
    steps: 4,
  });
  for await (const event of client.events(id)) {
    if (event.type === "end") throw new Error((await client.getJob(id)).error);
    if (event.type === "step" && event.metrics.step === 2)
      await client.pause(id);
    if (event.state === "paused" && event.learner === null) break;
  }
});

for (const name of ["job.json", "run", "store"]) {
  fs.cpSync(join(folder, name), join(FORMAT_1, name), { recursive: true });
}
// A learner's id holds its machine's name. No checksum covers a job's history.
for (const name of fs.readdirSync(FORMAT_1, { recursive: true })) {
  if (!/history\/./.test(name)) continue;
  const file = join(FORMAT_1, name);
  const text = fs.readFileSync(file, "utf8");
  fs.writeFileSync(
    file,
    text.replaceAll(`learner-${hostname()}`, "learner-host"),
  );
}
fs.rmSync(folder, { recursive: true });
