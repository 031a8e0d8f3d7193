import { expect, it } from "vitest";
import { workspace } from "../end-to-end/workspace.ts";

const { cohort, json, lines, read, exists } = workspace();
const hopeless = [
  "--set",
  "rewards=[exact]",
  "--set",
  "sampling.ignoreStop=true",
];

it("probes the very groups that training begins with, and shows findings as they come", async () => {
  const job = ["train", "job.json", "--out", "run", "--set", "steps=3"];
  const probe = await json(...job, "--dry-run", "--probe", "12");
  expect(exists("run")).toBe(false);
  expect(probe).toMatchObject({ signal: true, teachingGroups: 12 });
  expect(probe.example.best.reward).toBeGreaterThan(probe.example.worst.reward);

  const { stdout, stderr } = await cohort(
    ...job,
    "--set",
    "batch.prompts=12",
    "--set",
    "steps=5",
  );
  const [first] = lines("run/metrics.jsonl");
  expect(first.reward).toBe(probe.metrics.reward);
  const told =
    /Warning +Replies are cut off.*\[replies-cut-off\]\n +In steps .*\n +try +Raise sampling.maxTokens \(now 6\)/;
  expect(stderr).toMatch(told);
  expect(stdout).toMatch(told);
  expect(JSON.parse(read("run/summary.json")).diagnosis).toMatchObject({
    step: 5,
    findings: [{ code: "replies-cut-off" }],
  });
});

it("fails a probe that finds no signal, and says why", async () => {
  const { code, stdout } = await cohort(
    "train",
    "job.json",
    "--probe",
    ...hopeless,
  );
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /Signal +none.* 16 groups\n\nCritical +The prompts are too hard/,
  );
});
