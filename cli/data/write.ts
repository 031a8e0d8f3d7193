/** `cohort data convert` and `cohort data make`: both give JSON Lines. */

import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { findField } from "../../lib/data/columns.ts";
import { splitOff } from "../../lib/data/dataset.ts";
import type { Columns } from "../../lib/data/define.ts";
import type { Pool } from "../../lib/data/pool.ts";
import { type Row, type Rows, rowAt } from "../../lib/data/rows.ts";
import { GENERATOR_NAMES, type SingleSource } from "../../lib/data/source.ts";
import { show } from "../../lib/data/values.ts";
import { CohortError, InputError, isSystemError } from "../../lib/errors.ts";
import { counted } from "../../lib/figures.ts";
import { overrideLayer } from "../../lib/job/overrides.ts";
import { heldOutOfSize } from "../../lib/job/sections/data.ts";
import { PARTIAL } from "../../lib/runs/durable.ts";
import { print, printJson, shortPath } from "../terminal/output.ts";
import { excerpt, inert } from "../terminal/text.ts";
import { watched } from "../terminal/watch.ts";
import type { WriteFlags } from "./commands.ts";
import { fieldsFrom, namedSource, readRows, refuseFlags } from "./source.ts";

type Shape = (row: Row) => Columns;

const CHUNK_LENGTH = 2 ** 16;
const PREVIEW_LENGTH = 1000;

export function convert(name: string, flags: WriteFlags): Promise<void> {
  const source = namedSource(name, flags);
  if (flags.convert !== undefined) return write(source, flags, whole(flags));
  return write(source, flags, ({ messages, gold, columns }) => {
    const [only, ...others] = messages;
    const isText = only?.role === "user" && others.length === 0;
    const row = { prompt: isText ? only.content : messages, gold };
    return flags.allColumns ? { ...row, ...columns, ...row } : row;
  });
}

export function make(name: string, flags: WriteFlags): Promise<void> {
  const { set, input, config, split, revision } = flags;
  if (GENERATOR_NAMES.includes(name)) {
    refuseFlags({ config, split, revision }, "is for a Hub set");
    const options = Object.assign(
      {},
      ...(set ?? []).map((option) => overrideLayer(option, {}).options),
    );
    const path = input && resolve(input);
    return write(
      { type: "generator", name, options, path },
      flags,
      whole(flags),
    );
  }
  if (flags.convert === undefined) {
    throw new InputError(
      `There is no generator named ${show(name)}. The generators are: ${GENERATOR_NAMES.join(", ")}. To make rows from a file or a Hub set, add --convert.`,
    );
  }
  refuseFlags({ set, input }, "is for a generator");
  return convert(name, flags);
}

/** Every column. A prompt that is text becomes messages, to take a system message. */
function whole(flags: WriteFlags): Shape {
  return ({ columns, messages }) => {
    const prompt = findField(columns, "prompt", fieldsFrom(flags));
    return flags.system && typeof prompt?.value === "string"
      ? { ...columns, prompt: messages }
      : columns;
  };
}

async function write(
  source: SingleSource,
  flags: WriteFlags,
  shape: Shape,
): Promise<void> {
  const { out, heldOut, prefix, force, seed } = flags;
  if (out === undefined) refuseFlags({ heldOut, prefix, force }, "needs --out");
  if (heldOut && heldOut > 1 && !Number.isInteger(heldOut)) {
    throw new InputError("--held-out is a share below 1, or a number of rows.");
  }
  const pathOf = (name: string): string =>
    resolve(join(out ?? "", `${prefix ?? ""}${name}.jsonl`));
  const names = out === undefined ? [] : ["train", "test"];
  const taken = names.map(pathOf).find(existsSync);
  if (taken && !force) {
    throw new InputError(
      `${shortPath(taken)} exists. Choose another --out or --prefix, or replace it with --force.`,
    );
  }

  const written = await watched(async (watch, display) => {
    const needs = source.type === "generator" ? "nothing" : "prompt";
    const pool = await readRows(source, flags, needs, watch);
    if (out === undefined) {
      display.close();
      return printRows(linesOf(pool.rows, shape), watch.signal);
    }
    const first = JSON.stringify(shape(rowAt(pool.rows, 0)));
    display.finishTask(`First row: ${excerpt(first, PREVIEW_LENGTH)}`);
    const parts: { train: Pool; eval?: Pool } = heldOut
      ? splitOff(pool, { ...heldOutOfSize(heldOut), seed }, seed)
      : { train: pool };
    const saved = async (name: string, { rows }: Pool) => {
      await save(pathOf(name), linesOf(rows, shape), watch.signal);
      return { path: pathOf(name), rows: rows.length };
    };
    const train = await saved("train", parts.train);
    // An old test file would overlap the new training rows.
    if (!parts.eval) rmSync(pathOf("test"), { force: true });
    return { train, test: parts.eval ? await saved("test", parts.eval) : null };
  });
  if (!written) return;
  if (flags.json) return printJson(written);
  print(
    Object.values(written).flatMap((file) =>
      file ? `${shortPath(file.path)}: ${counted(file.rows, "row")}` : [],
    ),
  );
}

function* linesOf(rows: Rows, shape: Shape): Generator<string> {
  let chunk = "";
  for (const row of rows) {
    chunk += `${JSON.stringify(shape(row))}\n`;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield inert(chunk);
    chunk = "";
  }
  yield inert(chunk);
}

async function printRows(
  lines: Iterable<string>,
  signal: AbortSignal,
): Promise<null> {
  try {
    await pipeline(lines, process.stdout, { end: false, signal });
  } catch (error) {
    // The reader has all that it wants, as `head` soon does.
    if (!isSystemError(error) || error.code !== "EPIPE") throw error;
  }
  return null;
}

/** The file appears whole or not at all. */
async function save(
  file: string,
  lines: Iterable<string>,
  signal: AbortSignal,
): Promise<void> {
  const draft = file + PARTIAL;
  try {
    mkdirSync(dirname(file), { recursive: true });
    await writeFile(draft, lines, { signal });
    renameSync(draft, file);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    if (!isSystemError(error)) throw error;
    throw new CohortError(`Cannot write ${shortPath(file)} (${error.code}).`);
  }
}
