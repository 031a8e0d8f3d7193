import { execFile } from "node:child_process";
import { expect, it } from "vitest";
import { scratch } from "../setup/scratch.ts";
import { copyProduct, SAFEGUARDS } from "./product.ts";
import { FAULTS, schedule } from "./schedule.ts";

const SHORT = [
  "kill-api",
  "kill-grader",
  "kill-learner-in-checkpoint",
  "kill-learner-in-transfer",
  "kill-worker-in-transfer",
  "drain-learner",
  "freeze-learner-in-checkpoint",
  "restart-redis",
  "wipe-redis",
  "cut-redis",
  "cut-transfer",
  "duplicate-rollouts",
  "duplicate-groups",
  "full-disk",
];

// The run ends itself if the cluster stalls, so the limit is only for a slow machine.
it("keeps every promise through a short chaos run", {
  timeout: 900_000,
}, async ({ signal }) => {
  const options = `--json --job-steps 30 --kinds ${SHORT} --faults ${SHORT.length}`;
  const args = ["--import", "tsx", "test/chaos/main.ts", ...options.split(" ")];
  const { stdout, stderr } = await new Promise((resolve) =>
    execFile(process.execPath, args, { signal }, (_, stdout, stderr) =>
      resolve({ stdout, stderr }),
    ),
  );
  expect(stdout, stderr).not.toBe("");
  const { problems, faults, totals, folder } = JSON.parse(stdout);
  expect(problems, `See ${folder}`).toEqual([]);
  expect(faults).toEqual(Object.fromEntries(SHORT.map((kind) => [kind, 1])));
  expect(totals.epochs).toBeGreaterThan(totals.jobs);
  expect(totals.stale).toBeGreaterThan(0);
});

it.each(Object.keys(SAFEGUARDS))("can still switch %s off", (safeguard) => {
  expect(() => copyProduct(scratch(), safeguard)).not.toThrow();
});

it("schedules every kind about equally often, in an order that the seed fixes", () => {
  const kinds = Object.keys(FAULTS);
  const order = schedule(kinds, 200, 7);
  const counts = kinds.map(
    (kind) => order.filter((one) => one === kind).length,
  );
  expect(order).toHaveLength(200);
  expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
  expect(schedule(kinds, 200, 7)).toEqual(order);
  expect(schedule(kinds, 200, 8)).not.toEqual(order);
});
