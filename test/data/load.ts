import { loadData } from "../../lib/data/dataset.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { folderWith } from "../job/scratch.ts";

export const OWN_REWARD = { rewards: "r.ts" };

export const jsonLines = (rows) =>
  rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** A job's rows as arrays, with the notices that loading them gave. */
export async function loadJobData(job, options = {}) {
  const notices: string[] = [];
  const onNotice = (message) => notices.push(message);
  const data = await loadData(job, { onNotice, ...options });
  const [train, heldOut, sft] = [data.train, data.eval, data.sft];
  return {
    ...data,
    train: [...train],
    eval: [...heldOut],
    sft: [...sft],
    notices,
  };
}

/** The first of `files` is the one to train on, unless `data` says otherwise. */
export function loadFiles(files, data = {}, rest = {}, options = {}) {
  const [train] = Object.keys(files);
  const job = { model: "a/b", data: { train, ...data }, ...rest };
  return loadJobData(resolveJob(job, folderWith(files)), options);
}

export const promptsOf = (rows) =>
  rows.map(({ messages }) => messages.at(-1).content);

export const pairsOf = (rows) =>
  rows.map(({ messages, gold }) => [messages.at(-1).content, gold]);
