/**
 * Streams a data file's rows. Gzip and Parquet are told by their first bytes, and a
 * text format by its extension or, with no known one, by its first character.
 */

import { type FileHandle, open } from "node:fs/promises";
import { extname } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { CohortError, InputError } from "../../errors.ts";
import { MAX_BYTES, tooManyBytes } from "../limits.ts";
import { TextStream, unreadable } from "../lines.ts";
import { type Bytes, fileBytes, ScratchFile } from "../scratch.ts";
import type { RawRow, TextFile } from "./format.ts";
import { readJson, readJsonLines } from "./json.ts";

const HEAD_LENGTH = 2 ** 16;

const GZIP = "\x1f\x8b";
const PARQUET = "PAR1";

const SAVE_AS = "Save the rows as JSON Lines, JSON, CSV, TSV or Parquet.";
const UNPACK = "Unpack it first, or pack it with gzip.";

/** Files that are only recognised, by their first bytes, to be refused by name. */
const REFUSED: [magic: string, what: string][] = [
  ["PK\x03\x04", `a zip archive or a spreadsheet. ${SAVE_AS}`],
  ["\xd0\xcf\x11\xe0", `a spreadsheet. ${SAVE_AS}`],
  ["ARROW1", `an Arrow file. ${SAVE_AS}`],
  ["\xff\xff\xff\xff", `an Arrow file. ${SAVE_AS}`],
  ["\x28\xb5\x2f\xfd", `packed with zstd. ${UNPACK}`],
  ["\xfd7zXZ", `packed with xz. ${UNPACK}`],
  ["BZh9", `packed with bzip2. ${UNPACK}`],
  [GZIP, "gzipped twice. Unpack it once."],
  [
    "version https://git-lfs",
    "a Git LFS pointer, not the data. Run `git lfs pull` where it came from.",
  ],
];

export async function* readFileRows(
  path: string,
  { name, knownColumns }: Pick<TextFile, "name" | "knownColumns">,
): AsyncGenerator<RawRow> {
  let handle: FileHandle | undefined;
  try {
    handle = await open(path);
    const { size } = await handle.stat();
    if (size > MAX_BYTES) throw tooManyBytes(name);
    const stream = handle.createReadStream({ autoClose: false });
    const stored = await withMagic(stream);
    const gzipped = stored.magic.startsWith(GZIP);
    const { magic, chunks } = gzipped
      ? await withMagic(gunzipped(stored.chunks, name))
      : stored;
    const refused = REFUSED.find(([start]) => magic.startsWith(start));
    if (refused) throw new InputError(`${name} is ${refused[1]}`);

    if (magic.startsWith(PARQUET)) {
      const { readParquet } = await import("./parquet.ts");
      const bytes = gzipped ? await kept(chunks) : fileBytes(handle.fd, size);
      yield* readParquet(bytes, name);
    } else {
      const texts = decoded(chunks, name);
      const { start, whole } = await peek(texts, HEAD_LENGTH);
      const file = { name, head: start.join(""), pieces: whole, knownColumns };
      yield* await readText(file);
    }
  } catch (error) {
    if (error instanceof CohortError) throw error;
    const hint = handle ? "" : hintFor(name);
    throw new InputError(unreadable(path, error).message + hint);
  } finally {
    await handle?.close();
  }
}

/** For a file that cannot be opened, and whose name may mean something else. */
function hintFor(name: string): string {
  if (name.startsWith("upload:")) {
    return " It is an upload to a cluster, so name your own copy of it.";
  }
  return extname(name) ? "" : " A Hub set is written hub:OWNER/NAME.";
}

/** Without the `.gz` of a packed file. */
export function extensionOf(name: string): string {
  return extname(name.toLowerCase().replace(/\.(gz|gzip)$/, ""));
}

async function readText(file: TextFile): Promise<AsyncIterable<RawRow>> {
  const extension = extensionOf(file.name);
  if (/^\s*<(!doctype|html)\b/i.test(file.head)) {
    throw new InputError(
      `${file.name} is a web page, not data. Download the raw file.`,
    );
  }
  if (/^\s*```/.test(file.head)) {
    throw new InputError(
      `${file.name} is wrapped in a Markdown code fence. Delete its two \`\`\` lines.`,
    );
  }
  if (extension === ".parquet") {
    throw new InputError(`${file.name} does not start as Parquet files do.`);
  }
  if ([".jsonl", ".ndjson"].includes(extension)) return readJsonLines(file);
  const isJson =
    extension === ".json" || /^\s*(\{\s*"|\[\s*\{)/.test(file.head);
  return isJson ? readJson(file) : (await import("./table.ts")).readTable(file);
}

async function withMagic(
  bytes: AsyncIterable<Buffer>,
): Promise<{ magic: string; chunks: AsyncIterable<Buffer> }> {
  const { start, whole } = await peek(bytes, 32);
  return {
    magic: Buffer.concat(start).toString("latin1", 0, 32),
    chunks: whole,
  };
}

/** The first pieces, of at least `length` in all, and the stream as it was. */
async function peek<Piece extends { length: number }>(
  pieces: AsyncIterable<Piece>,
  length: number,
): Promise<{ start: Piece[]; whole: AsyncIterable<Piece> }> {
  const iterator = pieces[Symbol.asyncIterator]();
  const start: Piece[] = [];
  for (let seen = 0; seen < length; ) {
    const { done, value } = await iterator.next();
    if (done) break;
    start.push(value);
    seen += value.length;
  }
  async function* whole(): AsyncGenerator<Piece> {
    yield* start;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { start, whole: whole() };
}

async function* gunzipped(
  chunks: AsyncIterable<Buffer>,
  name: string,
): AsyncGenerator<Buffer> {
  let bytes = 0;
  const gunzip = createGunzip({ chunkSize: 2 ** 16 });
  // A fault on either side destroys `gunzip`, and so comes out of the loop.
  for await (const chunk of pipeline(chunks, gunzip, () => {})) {
    bytes += chunk.length;
    if (bytes > MAX_BYTES) throw tooManyBytes(name);
    yield chunk;
  }
}

async function* decoded(
  chunks: AsyncIterable<Buffer>,
  name: string,
): AsyncGenerator<string> {
  const stream = new TextStream(name);
  for await (const chunk of chunks) yield stream.push(chunk);
  stream.end();
}

async function kept(chunks: AsyncIterable<Buffer>): Promise<Bytes> {
  const file = new ScratchFile();
  for await (const chunk of chunks) file.append(chunk);
  return file;
}
