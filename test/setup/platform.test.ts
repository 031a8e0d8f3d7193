import { expect, test } from "vitest";
import { workspace } from "../end-to-end/workspace.ts";
import { posingAs } from "./posing.ts";

const on = (machine) =>
  workspace({
    NODE_OPTIONS: posingAs(machine),
    COHORT_RUNTIME_DIR: "runtime",
    PIP_NO_INDEX: "1",
    PIP_FIND_LINKS: ".",
  });
const [mac, arm] = [on("darwin-arm64"), on("linux-arm64")];

test.each([
  ["setup"],
  ["train", "job.json", "--out", "run"],
  ["eval", "job.json"],
  ["generate", "--model", "./absent", "--prompt", "a"],
])("where the engine cannot run, %s says so first", async (...words) => {
  const { code, stderr } = await mac.cohort(...words);
  expect(stderr).toMatch(/^error: Cohort's engine runs on Linux.*darwin-arm64/);
  expect([code, mac.exists("run")]).toEqual([1, false]);
});

test("where it has not been tried, set-up says so and goes on", async () => {
  const { stderr } = await arm.cohort("setup");
  expect(stderr).toMatch(/^Warning: Cohort has not been tried on arm64\./m);
  expect(stderr).toContain("Cannot download tensorflow 2");
});
