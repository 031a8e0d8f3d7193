/** Data in each format that is text, read as a job reads it. */

import { readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { loadData } from "../../../lib/data/dataset.ts";
import { resolveJob } from "../../../lib/job/load.ts";
import { defineTarget } from "../target.ts";

const chat = [{ role: "user", content: [{ type: "text", text: "2 + 2?" }] }];
const ROWS = [
  { question: 'Zoë says "add"', answer: "So, #### 1,234.5" },
  { prompt: chat, reward_model: { ground_truth: 4 } },
  { messages: [...chat, { role: "assistant", content: "4" }] },
];
const LINES = ROWS.map((row) => `${JSON.stringify(row)}\n`).join("");
const CSV = `Sums\n,prompt,gold\n0,"Two\nlines, ""quoted""",3/4\n1,"[{""role"": ""user"", ""content"": ""Q""}]",7\n`;

export default defineTarget({
  seeds: () => [
    { "a.jsonl": LINES },
    { "a.jsonl.gz": gzipSync(LINES) },
    { "a.json": JSON.stringify(ROWS, null, 1) },
    { "a.json": '{"prompt": {"0": "A", "1": "B"}, "gold": {"0": 1, "1": 2}}' },
    {
      "a.json": '{"columns": ["prompt", "gold"], "data": [["A", 1], ["B", 2]]}',
    },
    { "a.csv": CSV },
    { "a.csv": Buffer.from(`\uFEFF${CSV}`, "utf16le") },
    { "a.tsv": 'question\tanswer\r\nA 5" nail\t5\r\nB\t-1\r\n' },
  ],
  words: ["NaN", "-Infinity", '""', "prompt", "gold", '{"a":', "sep=;\n"],
  run(folder) {
    const [data] = readdirSync(folder);
    return loadData(resolveJob({ model: "a/b", data }, folder));
  },
});
