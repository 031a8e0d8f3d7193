import { afterAll, expect, test } from "vitest";
import { loadJob } from "../../lib/job/load.ts";
import { checkRewards } from "../../lib/rewards/checks.ts";
import { createGrader } from "../../services/grader/grader.ts";

const grader = createGrader();
afterAll(() => grader.close());

const jobWith = (recipe, ...checks) =>
  loadJob(recipe, [`rewardChecks=${JSON.stringify(checks)}`]);
const right = { name: "right", reply: "It is 7.", gold: 7 };
const wrong = { name: "wrong", reply: "It is 8.", gold: 7 };

test("negotiation's six replies score as its table says", async () => {
  const notices = [];
  await checkRewards(grader, loadJob("negotiation"), (text) =>
    notices.push(text),
  );
  expect(notices).toEqual([
    "The reward checks pass: first question 0.51, second question 0.51, repeat -0.32, broadcast -0.82, not JSON -0.5, final 1.6.",
  ]);
});

test.each([
  ["equals", 1, 0.5],
  ["above", "wrong", 1],
  ["atLeast", 1, 1.1],
  ["below", 1.1, "right"],
  ["atMost", 1, "wrong"],
])("a reward of 1 is %s %j, but not %j", async (relation, holds, fails) => {
  const checked = (bound) =>
    checkRewards(
      grader,
      jobWith("quickstart", { ...right, [relation]: bound }, wrong),
    );
  expect(await checked(holds)).toEqual([
    { name: "right", reward: 1 },
    { name: "wrong", reward: 0 },
  ]);
  await expect(checked(fails)).rejects.toThrow(
    'The reward check "right" scores 1, which should be',
  );
});

test("a reward that fails on a check is shown, and is not a 0", async () => {
  const job = jobWith("negotiation", { name: "bare", reply: "{}", atMost: 0 });
  await expect(checkRewards(grader, job)).rejects.toThrow(
    /"bare" has no score.*discovered_before/,
  );
});

test("a check's name is its own, and a bound names a check", () => {
  expect(() => jobWith("quickstart", right, right)).toThrow("a second check");
  expect(() => jobWith("quickstart", { ...right, above: "rigth" })).toThrow(
    "the name of a check (right)",
  );
});

test("other rewards do not inherit a recipe's checks", () => {
  expect(loadJob("negotiation", ["rewards=number"]).rewardChecks).toEqual([]);
});

test("an environment's rewards take no part in a check", async () => {
  const row = { discovered_before: [] };
  const job = jobWith("negotiation/games", {
    name: "prose",
    reply: "Hi.",
    row,
  });
  expect(await checkRewards(grader, job)).toEqual([
    { name: "prose", reward: -0.5 },
  ]);
});
