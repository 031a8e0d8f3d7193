/** Runs a generator, or reads what it gave for the same settings before. */

import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { GENERATORS } from "../../recipes/generators.ts";
import { InputError } from "../errors.ts";
import { cacheFolder } from "../setup/cache.ts";
import { writingTo } from "../setup/disk.ts";
import type { Columns, GeneratorRequest, RowGenerator } from "./define.ts";
import { readFileRows } from "./formats/file.ts";
import type { RawRow } from "./formats/format.ts";
import { MAX_ROWS, tooManyRows } from "./limits.ts";
import { readTextFile } from "./lines.ts";
import { smallSums } from "./small-sums.ts";
import type { GeneratorSource } from "./source.ts";
import { printable } from "./values.ts";

const CACHE_FORMAT = 1;
const MAX_INPUT_BYTES = 2 ** 24;

type Request = GeneratorRequest<unknown>;

export async function* generatedRows(
  source: GeneratorSource,
  { split, seed, system }: Pick<Request, "split" | "seed" | "system">,
): AsyncGenerator<RawRow> {
  const generator = (await GENERATORS[source.name]?.()) ?? smallSums;
  const request = {
    split,
    seed: source.seed ?? seed,
    system,
    options: optionsOf(source, generator),
    file: source.path === undefined ? null : inputFile(source.path),
  };
  const rows = source.cache
    ? cachedRows(source.name, generator, request)
    : generator.rows(request);
  let count = 0;
  for await (const columns of rows) {
    yield { columns, place: `${source.name} (${split}), row ${++count}` };
  }
}

function optionsOf(source: GeneratorSource, generator: RowGenerator): unknown {
  const result = generator.options.safeParse(source.options ?? {});
  if (result.success) return result.data;
  const faults = result.error.issues.map(
    ({ path, message }) => `${["options", ...path].join(".")}: ${message}`,
  );
  const names = Object.keys(Reflect.get(generator.options, "shape") ?? {});
  const known = names.length > 0 ? ` Its options are ${names.join(", ")}.` : "";
  throw new InputError(
    `The ${source.name} generator refuses ${printable(faults.join("; "))}.${known}`,
  );
}

function inputFile(path: string): Request["file"] {
  return { name: basename(path), text: readTextFile(path, MAX_INPUT_BYTES) };
}

async function* cachedRows(
  name: string,
  generator: RowGenerator,
  request: Request,
): AsyncGenerator<Columns> {
  const key = createHash("sha256")
    .update(JSON.stringify([CACHE_FORMAT, generator.version ?? 1, request]))
    .digest("hex");
  const folder = join(cacheFolder(), "data");
  const file = join(folder, `${name}-${key.slice(0, 20)}.jsonl`);
  if (!existsSync(file)) {
    await writingTo({ folder, variable: "COHORT_CACHE_DIR" }, async () => {
      await mkdir(folder, { recursive: true });
      const draft = `${file}.${randomUUID()}`;
      try {
        await writeFile(draft, linesOf(generator.rows(request), name));
        await rename(draft, file);
      } finally {
        await rm(draft, { force: true });
      }
    });
  }
  const rows = readFileRows(file, { name: file, knownColumns: new Set() });
  for await (const { columns } of rows) yield columns;
}

function* linesOf(rows: Iterable<Columns>, name: string): Generator<string> {
  let count = 0;
  for (const columns of rows) {
    if (++count > MAX_ROWS) throw tooManyRows(name);
    yield `${JSON.stringify(columns)}\n`;
  }
}
