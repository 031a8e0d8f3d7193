/** Files of distinct word problems, each about as long as one of GSM8K's. */

import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { parquetWriteFile } from "hyparquet-writer";
import { range } from "../../lib/arrays.ts";

export const FORMATS = ["jsonl", "json", "csv", "tsv", "parquet", "jsonl.gz"];

const BATCH = 1000;

interface Problem {
  question: string;
  answer: string;
}

function problem(index: number): Problem {
  const [crates, each, spoiled] = [index + 20, 3 + (index % 17), index % 11];
  const [picked, left] = [crates * each, crates * each - spoiled];
  return {
    question: `An orchard fills ${crates} crates with pears in one week, and each crate holds ${each} pears. On the way to the market, ${spoiled} of the pears spoil and the driver throws them away. If the rest are all put on sale, how many pears does the market have to offer?`,
    answer: `Each of the ${crates} crates holds ${each} pears, so the orchard picked ${crates} * ${each} = ${picked} pears in all.\nThe driver throws away the ${spoiled} that spoil on the road, which leaves ${picked} - ${spoiled} = ${left} pears for the market to put on sale.\n#### ${left}`,
  };
}

export async function writeRows(
  filename: string,
  format: string,
  count: number,
): Promise<void> {
  if (format === "parquet") {
    const rows = range(count).map(problem);
    const columnData = (["question", "answer"] as const).map((name) => ({
      name,
      data: rows.map((row) => row[name]),
    }));
    // One row group, as pyarrow writes a million rows: the hardest case.
    return parquetWriteFile({ filename, columnData, rowGroupSize: count });
  }
  const file = createWriteStream(filename);
  const text = textOf(format, count);
  return format.endsWith(".gz")
    ? pipeline(text, createGzip({ level: 1 }), file)
    : pipeline(text, file);
}

/** JSON is all on one line, as `json.dump` writes it. */
function* textOf(format: string, count: number): Generator<string> {
  const delimiter = { csv: ",", tsv: "\t" }[format];
  const between = format === "json" ? ", " : "\n";
  const spelled = (row: Problem): string =>
    delimiter
      ? `"${row.question}"${delimiter}"${row.answer}"`
      : JSON.stringify(row);
  if (delimiter) yield `question${delimiter}answer\n`;
  if (format === "json") yield "[";
  for (let start = 0; start < count; start += BATCH) {
    const rows = range(Math.min(BATCH, count - start)).map((offset) =>
      spelled(problem(start + offset)),
    );
    yield (start > 0 ? between : "") + rows.join(between);
  }
  yield format === "json" ? "]" : "\n";
}
