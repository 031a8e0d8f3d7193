/** Run folders with made-up lines. */

import fs from "node:fs";
import { join } from "node:path";
import { range } from "../../lib/arrays.ts";
import { sampleOf, summaryWith } from "../api/records.ts";
import { jobWith, pinned } from "../runs/run.ts";

export function stepLine(step, more = {}) {
  return {
    step,
    passes: step / 2,
    replies: 10 * step,
    reward: step / 10,
    rewardEma: step / 20,
    rewardParts: { number: step / 10, format: 1 },
    accuracy: step / 10,
    loss: -1 / step,
    kl: null,
    seconds: step,
    tokensPerSecond: 100 * step,
    peakMemoryBytes: 1e9 + step,
    ...more,
  };
}

export function evalLine(step, accuracy, more = {}) {
  const estimate = (value) => ({ value, low: value / 2, high: 1 });
  const scores = {
    accuracy: estimate(accuracy),
    greedy: estimate(accuracy / 2),
  };
  return { step, accuracy, reward: accuracy, scores, seconds: 1, ...more };
}

export const stepLines = (count, more) =>
  range(count).map((index) => stepLine(index + 1, more));

export function writeRun(folder, { job, summary, ...logs }) {
  const write = (name, text) => fs.writeFileSync(join(folder, name), text);
  fs.mkdirSync(folder, { recursive: true });
  write("job.json", JSON.stringify({ format: 1, ...jobWith(job), pinned }));
  if (summary) {
    const { sampling } = jobWith(job);
    write(
      "summary.json",
      JSON.stringify(summaryWith({ sampling, ...summary })),
    );
  }
  logs.samples &&= logs.samples.map((one) => ({ ...sampleOf(1), ...one }));
  for (const [log, lines] of Object.entries(logs)) {
    write(
      `${log}.jsonl`,
      lines.map((line) => `${JSON.stringify(line)}\n`).join(""),
    );
  }
  return folder;
}
