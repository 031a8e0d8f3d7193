import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { findProgram } from "../programs.ts";

const RULES = "monitoring/prometheus/rules.yml";
const CASES = "test/monitoring/rules.test.yml";
const read = (file) => readFileSync(file, "utf8");
const alerts = parse(read(RULES)).groups.flatMap(({ rules }) => rules);

test("promtool accepts the rules, and each fires when it should and not before", async () => {
  const promtool = await findProgram("promtool", "prometheus");
  const run = (...args) => execFileSync(promtool, args, { encoding: "utf8" });
  expect(run("check", "rules", RULES)).toContain(
    `${alerts.length} rules found`,
  );
  expect(run("test", "rules", CASES)).toContain("SUCCESS");
  const firing = parse(read(CASES))
    .tests.flatMap(({ alert_rule_test }) => alert_rule_test)
    .filter(({ exp_alerts }) => exp_alerts);
  expect(firing.map(({ alertname }) => alertname)).toEqual(
    alerts.map(({ alert }) => alert),
  );
});

test("each alert has its entry in the runbook, and no other is there", () => {
  const headings = read("docs/reference/runbook.md").match(/(?<=^## ).*/gm);
  expect(headings).toEqual(alerts.map(({ alert }) => alert));
  expect(alerts.map(({ annotations }) => annotations.runbook)).toEqual(
    headings.map((name) => `docs/reference/runbook.md#${name.toLowerCase()}`),
  );
});
