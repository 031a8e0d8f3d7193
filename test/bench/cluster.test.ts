import { expect, test } from "vitest";
import { trendOf } from "../../bench/cluster/flatness.ts";
import { judge } from "../../bench/cluster/report.ts";
import { range } from "../../lib/arrays.ts";

const MIB = 2 ** 20;

/** A reading every 1,000 groups, with work in flight at two in three. */
const readings = (live, resident = () => 0) =>
  range(50).map((index) => ({
    live: 30 * MIB + (index % 3) * 4 * MIB + live(1000 * index),
    resident: 100 * MIB + resident(1000 * index),
  }));

test("warming up and work in flight are not growth", () => {
  const warming = (groups) => 5000 * Math.min(groups, 8000);
  expect(trendOf(readings(warming, warming)).flat).toBe(true);
});

test("a leak of 50 bytes a group is growth, as is one of 600 outside the heap", () => {
  expect(trendOf(readings((groups) => 50 * groups)).flat).toBe(false);
  expect(
    trendOf(
      readings(
        () => 0,
        (groups) => 600 * groups,
      ),
    ).flat,
  ).toBe(false);
});

test("readings that are too few, or not numbers, show nothing", () => {
  expect(trendOf(readings(() => 0).slice(0, 5)).flat).toBe(false);
  expect(trendOf(readings(() => Number.NaN)).flat).toBe(false);
});

test("any one missed target fails the benchmark", () => {
  const row = { workers: 32, ideal: 160, groupsPerSecond: 144 };
  const good = {
    machine: "",
    scaling: [row],
    intake: { groupsPerSecond: 500, cpuMs: {} },
    memory: { api: trendOf(readings(() => 0)) },
  };
  expect(judge(good).met).toBe(true);
  for (const miss of [
    { scaling: [row, { ...row, groupsPerSecond: 143 }] },
    { intake: { groupsPerSecond: 499, cpuMs: {} } },
    { memory: { ...good.memory, grader: trendOf(readings((n) => 99 * n)) } },
  ]) {
    expect(judge({ ...good, ...miss })).toEqual({
      met: false,
      text: expect.stringContaining("MISSED"),
    });
  }
});
