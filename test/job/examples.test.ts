import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { at } from "../../lib/arrays.ts";
import { loadData } from "../../lib/data/dataset.ts";
import { loadJob } from "../../lib/job/load.ts";
import { packageRoot } from "../../lib/package.ts";
import { createGrader } from "../../services/grader/grader.ts";

test("the word-problems example loads, and its rewards tell replies apart", async () => {
  const job = loadJob(join(packageRoot, "examples/word-problems/job.yaml"), []);
  const data = await loadData(job);
  const rows = [...data.train, ...data.eval];
  expect([data.train.length, data.eval.length]).toEqual([64, 16]);
  expect(new Set(rows.map(({ columns }) => columns.question)).size).toBe(80);

  const grader = createGrader();
  onTestFinished(() => grader.close());
  await grader.check(job.rewards);
  const row = at(rows, 0);
  const { answer, unit } = row.columns;
  const texts = [`${answer} ${unit}.`, `${answer}`, `999 ${unit}`, "No idea."];
  const replies = texts.map((text) => ({ text, finished: true }));
  const grades = await grader.grade({ rewards: job.rewards, row, replies });
  expect(grades.map(({ reward }) => reward)).toEqual([1.25, 1, 0.25, 0]);
});
