/** JSON Lines: an object on each line. Blank lines are passed over. */

import { isSafeNumber, parse } from "lossless-json";
import { InputError, messageOf } from "../errors.ts";
import type { RawRow } from "./formats.ts";
import { type Line, LineSplitter } from "./lines.ts";
import { isMapping, nestsDeeperThan, printable, show } from "./values.ts";

const MAX_NESTING = 64;
const LAYOUT = "JSON Lines has one whole {...} object on each line.";

export async function* readJsonLines(
  bytes: AsyncIterable<Uint8Array>,
  name: string,
): AsyncGenerator<RawRow> {
  const splitter = new LineSplitter(name);
  for await (const chunk of bytes) yield* rowsOf(splitter.push(chunk));
  yield* rowsOf([splitter.end()]);
}

function* rowsOf(lines: Iterable<Line>): Generator<RawRow> {
  for (const line of lines) {
    if (line.text.trim() === "") continue;
    yield { columns: parseRow(line), place: line.place };
  }
}

function parseRow({ text, place }: Line): Record<string, unknown> {
  if (text.trimStart().startsWith("[")) {
    throw new InputError(
      `${place}: this is a JSON array. ${LAYOUT} \`jq -c '.[]' FILE\` converts an array of rows.`,
    );
  }
  const tooDeep = `${place}: the row nests deeper than the limit of ${MAX_NESTING} levels.`;
  let value: unknown;
  try {
    value = parse(standardJson(text.trimEnd()), null, exactNumber);
  } catch (error) {
    if (error instanceof RangeError) throw new InputError(tooDeep);
    const cause = printable(messageOf(error).slice(0, 200));
    throw new InputError(`${place}: not valid JSON (${cause}). ${LAYOUT}`);
  }
  if (!isMapping(value)) {
    throw new InputError(`${place}: ${show(value)} is not a row. ${LAYOUT}`);
  }
  if (nestsDeeperThan(MAX_NESTING, value)) throw new InputError(tooDeep);
  return value;
}

/** Python writes a missing value as a bare NaN. Infinity is kept, as text. */
function standardJson(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  let inString = false;
  return text.replace(/\\.|"|NaN|-?Infinity/g, (token) => {
    if (token === '"') inString = !inString;
    if (inString || !/NaN|Infinity/.test(token)) return token;
    return token === "NaN" ? "null" : `"${token}"`;
  });
}

/** A number stays text where a double would lose one of its digits. */
function exactNumber(digits: string): number | string {
  return isSafeNumber(digits) ? Number(digits) : digits;
}
