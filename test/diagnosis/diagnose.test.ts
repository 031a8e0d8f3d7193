import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { range, sum } from "../../lib/arrays.ts";
import { Diagnoser, diagnose } from "../../lib/diagnosis/diagnose.ts";
import { CODES } from "../../lib/diagnosis/findings.ts";
import { change } from "../../lib/diagnosis/rule.ts";
import {
  meanAbove,
  shareAbove,
  shareAboveShare,
} from "../../lib/diagnosis/statistics.ts";
import { loadJob } from "../../lib/job/load.ts";
import { listOptions } from "../../lib/job/options.ts";
import { JOB, steadyRun } from "./simulated.ts";

const alarms = ({ findings }) =>
  findings.filter(({ severity }) => severity !== "note");

describe("a surprise", () => {
  it("never overstates a binomial tail, and is exact for a clean sweep", () => {
    const choose = (n, k) =>
      range(k).reduce((c, i) => (c * (n - i)) / (i + 1), 1);
    const chance = (k) => choose(40, k) * 0.7 ** k * 0.3 ** (40 - k);
    const bound = (k) =>
      Math.exp(-shareAbove({ value: k / 40, count: 40 }, 0.7));
    for (const k of range(40)) {
      expect(bound(k)).toBeGreaterThan(
        sum(range(41).slice(k).map(chance)) - 1e-12,
      );
    }
    expect(bound(40) / chance(40)).toBeCloseTo(1, 9);
  });

  // From a table of Student's t: the values that leave 0.1% in one tail.
  it.each([
    [4, 7.173],
    [10, 4.144],
    [30, 3.385],
  ])("is a little cautious at %i degrees of freedom", (freedom, t) => {
    const count = freedom / 2 + 1;
    const at = (value) => ({ value, count, variance: count / 2 });
    const bound = Math.exp(-meanAbove(at(t), at(0)));
    expect(bound).toBeGreaterThan(0.001);
    expect(bound).toBeLessThan(0.01);
    expect(meanAbove(at(0), at(t))).toBe(0);
  });

  it("is half the G statistic for two shares", () => {
    // 30 of 50 against 10 of 50, where 20 of each are expected.
    const cells = [
      [30, 20],
      [20, 30],
      [10, 20],
      [40, 30],
    ];
    const half = sum(cells.map(([seen, due]) => seen * Math.log(seen / due)));
    const of50 = (value) => ({ value, count: 50 });
    expect(shareAboveShare(of50(0.6), of50(0.2))).toBeCloseTo(half, 9);
  });
});

describe("noise", () => {
  it("raises an alarm in under 1% of 500 steady runs", () => {
    const alarmed = range(500).filter(
      (seed) => alarms(diagnose(JOB, steadyRun(seed, 100))).length > 0,
    );
    expect(alarmed.length).toBeLessThan(5);
  });

  it("raises none in 100,000 steps, and a fault at their end is still found", () => {
    const cutOff = (step) => (step > 99_950 ? { cutOffShare: 0.7 } : {});
    const found = alarms(diagnose(JOB, steadyRun(0, 100_000, cutOff)));
    expect(found).toMatchObject([{ code: "replies-cut-off", until: null }]);
    expect(found[0].since).toBeGreaterThan(99_950);
  });

  it("does not make held-out accuracy fall", () => {
    const rising = (step) => ({ reward: step / 30 });
    const codes = (after) =>
      diagnose(JOB, steadyRun(0, 30, rising), [
        { step: 0, prompts: 100, accuracy: 0.5 },
        { step: 30, prompts: 100, accuracy: after },
      ]).findings.map(({ code }) => code);
    expect(codes(0.4)).toEqual([]);
    expect(codes(0.2)).toEqual(["held-out-falling"]);
  });
});

it("tells of a finding once, again if it grows worse, and when it clears", () => {
  const diagnoser = new Diagnoser(JOB);
  const flat = (share) => ({
    flatShare: share,
    tooHardShare: share,
    tooEasyShare: 0,
  });
  const phases = (step) => (step > 60 ? {} : flat(step > 30 ? 1 : 0.95));
  const told = [...steadyRun(0, 90, phases)].flatMap((line) =>
    diagnoser.addStep(line),
  );
  expect(told).toMatchObject([
    { code: "prompts-too-hard", severity: "warning", until: null },
    { code: "prompts-too-hard", severity: "critical", until: null },
    {
      code: "prompts-too-hard",
      since: told[0].since,
      until: expect.any(Number),
    },
  ]);
});

it("blames the cap, and not the prompts, when no reply gets to its answer", () => {
  const starved = () => ({
    cutOffShare: 1,
    flatShare: 1,
    tooHardShare: 1,
    tooEasyShare: 0,
    reward: 0,
    accuracy: 0,
  });
  const { findings } = diagnose(JOB, steadyRun(0, 40, starved));
  expect(findings).toMatchObject([
    { code: "replies-cut-off", severity: "critical" },
  ]);
  const benchmark = { ...JOB, sampling: { ...JOB.sampling, ignoreStop: true } };
  expect(diagnose(benchmark, steadyRun(0, 40, starved)).findings).toMatchObject(
    [{ code: "prompts-too-hard" }],
  );
});

it("calls gradients that are not finite a blow-up", () => {
  const broken = (step) => (step > 6 ? { applied: false, gradNorm: null } : {});
  expect(diagnose(JOB, steadyRun(0, 8, broken)).findings).toMatchObject([
    { code: "gradient-blow-up", severity: "critical", since: 8 },
  ]);
});

it.each([
  ["wholly flat, with a gradient from other terms", 1, 0.01],
  ["mostly flat", 7 / 8, 0.08],
])("sees no blow-up after steps that were %s", (_, flatShare, gradNorm) => {
  const takingOff = (step) =>
    step <= 6 ? { flatShare, gradNorm } : { flatShare: 0, gradNorm: 1 };
  const { findings } = diagnose(JOB, steadyRun(0, 20, takingOff));
  expect(findings.map(({ code }) => code)).not.toContain("gradient-blow-up");
});

it("calls low entropy a collapse only once the reward has stopped rising", () => {
  const sure = (step) => ({
    reward: Math.min(step, 40) / 60,
    accuracy: 0.5,
    ...(step > 10 && { samplerEntropy: 0.02, flatShare: 0.75 }),
  });
  const { findings } = diagnose(JOB, steadyRun(0, 120, sure));
  expect(findings).toMatchObject([{ code: "entropy-collapse" }]);
  expect(findings[0].since).toBeGreaterThan(40);
});

it("finds nothing in lines that say nothing", () => {
  const lines = range(200).map((i) => ({ step: i + 1, reward: null }));
  expect(diagnose(JOB, lines)).toEqual({ step: 200, findings: [] });
});

describe("advice", () => {
  const folder = "lib/diagnosis/rules";
  const source = readdirSync(folder)
    .map((name) => readFileSync(`${folder}/${name}`, "utf8"))
    .join("");
  const advice = [
    ...source.matchAll(/change\(\s*[\w.]+,\s*"([^"]+)",\s*["`](.*)/g),
  ];

  it("names only options of the schema", () => {
    const options = new Set(listOptions().map(({ path }) => path));
    // All but the one that names a reward's deadline by its index.
    expect(advice).toHaveLength(source.split("change(").length - 2);
    const settings = [
      ...advice.map(([, key]) => key),
      "rewards.timeoutSeconds",
    ];
    expect(settings.filter((key) => !options.has(key))).toEqual([]);
  });

  it("gives only values that a job takes", () => {
    const values = advice.flatMap(([, key, text]) => {
      const value = /^Set \$ to (\w+)/.exec(text)?.[1];
      return value ? [[key, value]] : [];
    });
    expect(values.length).toBeGreaterThan(5);
    for (const [key, value] of values) {
      expect(loadJob("quickstart", [`${key}=${value}`])).toHaveProperty(
        key,
        parse(value),
      );
    }
  });

  it("is in the manual, under each code", () => {
    const manual = readFileSync("docs/reference/findings.md", "utf8");
    expect(CODES.filter((code) => !manual.includes(`| \`${code}\` |`))).toEqual(
      [],
    );
  });
});

it("advice quotes an option's value only if that is short and plain", () => {
  const advice = (system) =>
    change({ data: { system } }, "data.system", "Change $.").advice;
  expect(advice("Be brief")).toBe("Change data.system (now Be brief).");
  expect(advice("Be brief.\n\u001b[2J")).toBe("Change data.system.");
});
