/** Checks a page's YAML, and the job options that it names, with the real readers. */

import { join } from "node:path";
import { parse } from "yaml";
import { loadJob } from "../../lib/job/load.ts";
import { listOptions } from "../../lib/job/options.ts";
import { readServersFile } from "../../lib/servers/file.ts";
import { readTokens } from "../../services/api/tokens.ts";
import { folderWith } from "../job/scratch.ts";

const OPTIONS = listOptions().map(({ path }) => path);

/** By an example's first line. Any other example is a job, or a part of one. */
const READERS = {
  "# servers.yaml": readServersFile,
  "# tokens.yaml": readTokens,
};

const LEAST_JOB = "model: owner/model\ndata: {train: a.csv, eval: b.csv}";

export function checkYaml(text: string): void {
  const folder = folderWith({ "example.yaml": text, "least.yaml": LEAST_JOB });
  const job = parse(text);
  const whole = job.extends || (job.model && job.data);
  const reader = READERS[text.split("\n")[0]] ?? (whole && loadJob);
  if (reader) reader(join(folder, "example.yaml"));
  else loadJob(join(folder, "least.yaml"), Object.entries(job).map(override));
}

function override([key, value]: [string, unknown]): string {
  return `${key}=${JSON.stringify(value)}`;
}

/** Whether `text` begins as a job would, with a top-level option and its value. */
export function beginsAsJob(text: string): boolean {
  return OPTIONS.includes(text.match(/^(\w+):\s/)?.[1]);
}

/** Checks code within a sentence, if it is like `loss.beta` or `loss: {beta: 1}`. */
export function checkOption(span: string): void {
  if (beginsAsJob(span)) checkYaml(span);
  const [, path, section] =
    span.match(/^((\w+)(?:\.[a-z]\w*)+)(?:$|[:=])/) ?? [];
  const isFile = /\.(jsonl?|ya?ml|csv|gguf|safetensors|ts|py|md)$/.test(path);
  if (!OPTIONS.includes(section) || isFile) return;
  // What is under `options` is a generator's or a plug-in's own.
  if (!OPTIONS.includes(path.replace(/(?<=\.options)\..*/, ""))) {
    throw new Error(`A job has no option ${path}.`);
  }
}
