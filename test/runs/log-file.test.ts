import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LogReader } from "../../lib/runs/log-reader.ts";
import { LogTail } from "../../lib/runs/log-tail.ts";
import { scratch } from "../setup/scratch.ts";

test("a stretch of zeros is one damaged line, and is never held whole", async () => {
  const long = { step: 1, text: "é".repeat(2 ** 19) };
  const run = scratch({ "metrics.jsonl": `${JSON.stringify(long)}\n` });
  const file = join(run, "metrics.jsonl");
  // Longer than any string may be, but a hole takes no room on the disk.
  fs.truncateSync(file, 2 ** 29 + 2 ** 21);
  fs.appendFileSync(file, '\n{"step":2}\n{"step":3');

  const tail = new LogTail(file);
  const reads = [await tail.next(), await tail.next(), await tail.next()];
  expect(reads).toEqual([[long], [{ step: 2 }], []]);
  expect(() => [...new LogReader(run, "metrics")]).toThrow("line 2 is damaged");
});
