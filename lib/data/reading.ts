/** Reads a source to its end, checks each row, and keeps them for use by index. */

import { basename } from "node:path";
import { sum } from "../arrays.ts";
import { InputError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import type { Columns, Split } from "./define.ts";
import { checkGold, withDecimalPoint } from "./golds.ts";
import type { Revisions } from "./hub/set.ts";
import { type Layout, rowOf } from "./layouts.ts";
import * as limits from "./limits.ts";
import { isEmpty } from "./messages.ts";
import { type Following, Pace } from "./pace.ts";
import { first, joined, keyOf, mixed, type Pool } from "./pool.ts";
import { converterOf, rawRows } from "./raw-rows.ts";
import { lazyRows } from "./rows.ts";
import { Spool } from "./scratch.ts";
import type { Fields, SingleSource, Source } from "./source.ts";

export interface Reading extends Layout, Following {
  split: Split;
  /** Names the source in messages, such as "data.train". */
  option: string | null;
  seed: number;
  /** Each row must have what these need. */
  rewards: Job["rewards"];
  /** Besides the source's own. */
  limit?: number | null;
  /** The keys of prompts to leave out, before any limit counts. */
  exclude?: ReadonlySet<number>;
  /** Gains the commit of each Hub set that it does not have yet. */
  revisions: Revisions;
  onNotice(message: string): void;
}

export async function readSource(
  source: Source,
  reading: Reading,
): Promise<Pool> {
  const limit = Math.min(source.limit ?? Infinity, reading.limit ?? Infinity);
  const used = { rows: 0, bytes: 0 };
  if (source.type !== "mix") return readSingle(source, reading, limit, used);
  const name = reading.option ?? "The mixture";
  const parts = [];
  for (const [index, part] of source.sources.entries()) {
    const option = `${name}.sources.${index}`;
    const most = Math.min(limit, part.limit ?? Infinity);
    const pool = await readSingle(part, { ...reading, option }, most, used);
    parts.push({ pool, weight: part.weight ?? 0 });
  }
  if (parts.some(({ weight }) => weight === 0)) {
    return first(joined(parts.map(({ pool }) => pool)), limit);
  }
  const mixture = mixed(parts, limit, name);
  const total = sum(parts.map(({ weight }) => weight));
  for (const [index, { pool, weight }] of parts.entries()) {
    const times = (mixture.rows.length * weight) / total / pool.rows.length;
    if (times < 2) continue;
    reading.onNotice(
      `To have its weight, each row of ${name}.sources.${index} is taken about ${Math.round(times)} times in a pass.`,
    );
  }
  return mixture;
}

/** The sources of a mixture share what is `used` of the limits on size. */
async function readSingle(
  source: SingleSource,
  reading: Reading,
  limit: number,
  used: { rows: number; bytes: number },
): Promise<Pool> {
  const { system, needs, exclude } = reading;
  const fields = fieldsOf(source, reading.fields);
  const layout = { fields, system, needs };
  const name = source.type === "file" ? source.path : source.name;
  const pace = new Pace(`Reading ${basename(name)}`, reading);
  const convert = await converterOf(source, system);
  const spool = new Spool();
  const keys: number[] = [];
  const counts = { read: 0, dropped: 0, excluded: 0 };

  for await (const given of rawRows(source, { ...reading, fields })) {
    if (pace.due) await pace.rest();
    counts.read++;
    if (++used.rows > limits.MAX_ROWS) throw limits.tooManyRows(given.place);
    if (isBlank(given.columns)) continue;
    const converted = convert(given);
    if (!converted) {
      counts.dropped++;
      continue;
    }
    const raw = withDecimalPoint(converted, fields, source.decimalMark);
    const row = rowOf(raw, layout);
    checkGold(row, fields, reading.rewards);
    const key = keyOf(row, system);
    if (exclude?.has(key)) {
      counts.excluded++;
      continue;
    }
    const text = JSON.stringify([raw.place, raw.columns]);
    if (text.length > limits.MAX_ROW_LENGTH) throw limits.rowTooLong(raw.place);
    spool.push(text);
    if (used.bytes + spool.bytes > limits.MAX_BYTES)
      throw limits.tooManyBytes(raw.place);
    if (keys.push(key) === limit) break;
  }

  used.bytes += spool.bytes;

  const losses = [
    counts.dropped > 0 && `${counts.dropped} that ${source.convert} drops`,
    counts.excluded > 0 && `${counts.excluded} whose prompts are held out`,
  ].filter(Boolean);
  const lost = `Left out of its ${counts.read} rows: ${losses.join(", and ")}.`;
  const subject = reading.option ? `${name} (${reading.option})` : name;
  if (keys.length === 0) {
    throw new InputError(
      `${subject} has no rows.${losses[0] ? ` ${lost}` : ""}`,
    );
  }
  if (losses.length > 0) reading.onNotice(`${subject}. ${lost}`);
  const rows = lazyRows(keys.length, (index) => {
    const [place, columns] = JSON.parse(spool.at(index));
    return rowOf({ columns, place }, layout);
  });
  return { rows, keys };
}

/** A source's own fields win over the job's. */
export function fieldsOf(source: SingleSource, job: Fields): Fields {
  const { prompt, gold, reply } = source.fields ?? job;
  return {
    prompt: prompt ?? job.prompt,
    gold: gold ?? job.gold,
    reply: reply ?? job.reply,
  };
}

/** A spreadsheet's empty row, which pandas carries into other formats. */
function isBlank(columns: Columns): boolean {
  const values = Object.values(columns);
  return values.length > 0 && values.every(isEmpty);
}
