/** A job's rows, read whole and checked before the first step. */

import { createHash } from "node:crypto";
import { InputError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import { readGold } from "../rewards/number.ts";
import { goldOf, missingGold, promptOf } from "./columns.ts";
import { type RawRow, readRows } from "./formats.ts";
import type { Row } from "./rows.ts";
import { smallSums } from "./small-sums.ts";
import { show } from "./values.ts";

export type { Row };

export interface Dataset {
  train: Row[];
  /** Empty when the job has no `data.eval`. */
  eval: Row[];
  /** SHA-256 of the rows' contents, however and wherever they were saved. */
  hash: string;
}

type Split = "train" | "eval";

const MAX_ROWS = 2_000_000;

export async function loadData(job: Job): Promise<Dataset> {
  const splits = {
    train: await loadSplit(job, "train", null),
    eval: await loadSplit(job, "eval", job.eval.limit),
  };
  const hash = createHash("sha256");
  for (const [split, rows] of Object.entries(splits)) {
    hash.update(split);
    for (const { messages, gold, columns } of rows) {
      hash.update(JSON.stringify([messages, gold, columns]));
    }
  }
  return { ...splits, hash: hash.digest("hex") };
}

export async function loadSplit(
  job: Job,
  split: Split,
  limit: number | null,
): Promise<Row[]> {
  const source = job.data[split];
  if (source === null) return [];
  const raws =
    source.type === "file" ? readRows(source.path) : smallSums(split, job.seed);
  const rows: Row[] = [];
  for await (const raw of raws) {
    if (rows.length === MAX_ROWS) {
      throw new InputError(
        `${raw.place}: there are more rows than the limit of ${MAX_ROWS.toLocaleString("en")}. Train on a part of them.`,
      );
    }
    rows.push(rowOf(raw, job));
    if (rows.length === limit) break;
  }
  if (rows.length === 0) {
    const name = source.type === "file" ? source.path : source.type;
    throw new InputError(`${name} (data.${split}) has no rows.`);
  }
  return rows;
}

function rowOf(raw: RawRow, { data, rewards }: Job): Row {
  const messages = promptOf(raw, data);
  const gold = goldOf(raw, data);
  if (rewards.some(({ type }) => type === "number")) {
    if (gold === null) throw missingGold(raw, data);
    if (readGold(gold) === null) {
      throw new InputError(
        `${raw.place}: the gold ${show(gold)} is not a number such as 1234, 1,234.5 or 3/4, which the number reward needs. Correct it, name another column in data.fields.gold, or use a reward of your own.`,
      );
    }
  }
  return { messages, gold, columns: raw.columns, place: raw.place };
}
