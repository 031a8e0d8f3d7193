/** Does all that a learner does with its rows before step 1, without an engine. */

import { readFileSync } from "node:fs";
import { range } from "../../lib/arrays.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import type { RunEvent } from "../../lib/telemetry/events.ts";
import { fitPrompts, loadInputs } from "../../services/learner/inputs.ts";
import { trainingOrders } from "../../services/learner/orders.ts";

export interface Opened {
  rows: number;
  seconds: number;
  /** The kernel's count of this process's greatest resident size. */
  peakBytes: number;
}

const started = performance.now();
const job = resolveJob(JSON.parse(process.argv[2] ?? ""), process.cwd());
const notices: string[] = [];
const onEvent = (event: RunEvent): void => {
  if (event.type === "notice") notices.push(event.message);
};
const { signal } = new AbortController();
const inputs = await loadInputs(job, null, { signal, onEvent });
const tokenizer = loadTokenizer(inputs.model.folder, job.template);
const { train } = await fitPrompts(inputs, tokenizer, onEvent);
range(job.batch.prompts).map(trainingOrders(job, train));
if (!notices.some((notice) => notice.includes("are also training prompts"))) {
  throw new Error("The held-out rows were not found among the training rows.");
}

// `maxRSS` would start from that of the parent, which has written the files.
const status = readFileSync("/proc/self/status", "utf8");
const opened: Opened = {
  rows: train.rows.length,
  seconds: (performance.now() - started) / 1000,
  peakBytes: 1024 * Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]),
};
console.log(JSON.stringify(opened));
