import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadData } from "../../lib/data/dataset.ts";
import { loadJob } from "../../lib/job/load.ts";
import { packageRoot } from "../../lib/package.ts";
import { createGrader } from "../../services/grader/grader.ts";

const example = (path) => loadJob(join(packageRoot, "examples", path), []);

test.each([
  ["ticket-triage/job.yaml", 80, 40],
  ["stock-tool/job.yaml", 48, 48],
  ["own-rewards/job.yaml", 64, 16],
])(
  "%s has %i prompts to train on, and %i others held out",
  async (path, ...sizes) => {
    const data = await loadData(example(path));
    expect([data.train.length, data.eval.length]).toEqual(sizes);
    const rows = [...data.train, ...data.eval];
    const prompts = rows.map(({ messages }) => messages.at(-1).content);
    expect(new Set(prompts).size).toBe(rows.length);
  },
);

test("the triage reward pays most for the team's name alone", async () => {
  const job = example("ticket-triage/job.yaml");
  const { train } = await loadData(job);
  const row = [...train].find(({ gold }) => gold === "login");
  const grader = createGrader();
  onTestFinished(() => grader.close());
  const texts = ["Login.", "Ask login", "login or billing", "billing", ""];
  const replies = texts.map((text) => ({ text, finished: true }));
  const grades = await grader.grade({ rewards: job.rewards, row, replies });
  expect(grades.map(({ reward }) => reward)).toEqual([1, 0.75, 0, 0, 0]);
});
