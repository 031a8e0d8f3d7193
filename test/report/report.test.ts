import fs from "node:fs";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, test } from "vitest";
import { curvesOf } from "../../cli/report/curves.ts";
import { PLOTS } from "../../cli/report/plots.ts";
import { pngOf } from "../../cli/report/png.ts";
import { writeReport } from "../../cli/report/report.ts";
import { readRun } from "../../cli/report/run-data.ts";
import { range } from "../../lib/arrays.ts";
import { workspace } from "../end-to-end/workspace.ts";
import { evalLine, stepLine, stepLines, writeRun } from "./runs.ts";

const { path, read, write, exists, cohort, json } = workspace();
const rowsOf = (file) => parse(read(file), { bom: true, columns: true });
const plot = (name) => PLOTS.find((one) => one.name === name);

test("a real run's figures are those of its summary", async () => {
  const summary = await json(
    "train",
    "job.json",
    "--out",
    "real",
    "--set",
    "steps=5",
  );
  const { runs, files } = await json("report", "real");
  const { firstLoss, lastLoss, lastReward, rewardEma, medianSeconds } =
    summary.training;
  const { accuracyBefore, rewardAfter, peakMemoryBytes, diagnosis } = summary;
  expect(runs).toMatchObject([
    {
      ...{ state: "finished", steps: 5, peakMemoryBytes, diagnosis },
      ...{ firstLoss, lastLoss, lastReward, rewardEma, medianSeconds },
      ...{ accuracyBefore, rewardAfter },
      seconds: expect.closeTo(summary.seconds),
      tokensPerSecond: expect.closeTo(summary.training.tokensPerSecond),
    },
  ]);
  for (const name of [
    "reward",
    "loss",
    "accuracy",
    "memory",
    "tokens-per-second",
  ]) {
    expect(files).toContain(`plots/${name}.png`);
    expect(read(`report/plots/${name}.svg`)).toContain(plot(name).title);
  }
  expect(files.filter((name) => !exists(`report/${name}`))).toEqual([]);
  expect(read("report/summary.md")).toContain("worst reply of step 5");
});

describe("a finished run with SFT, beside one that is in the middle of a line", () => {
  let runs = [];
  beforeAll(async () => {
    const first = writeRun(path("a/run"), {
      job: {
        sft: { data: "sft.jsonl" },
        data: { train: "a.jsonl", passes: 2 },
        seed: 1,
      },
      summary: {
        examples: [],
        showcase: [{ prompt: "17 x 13", reply: "221" }],
      },
      metrics: stepLines(4),
      sft: [{ step: 1, loss: 2, seconds: 3 }],
      evals: [
        evalLine(0, 0.125),
        evalLine(0, 0.75, { sftSteps: 1 }),
        evalLine(4, 0.5, { sftSteps: 1 }),
      ],
    });
    const cutOff = {
      cutOffShare: 1,
      flatShare: 1,
      reward: 0,
      accuracy: 0,
      kl: 0.5,
    };
    const second = writeRun(path("b/run"), { metrics: stepLines(12, cutOff) });
    fs.appendFileSync(path("b/run/metrics.jsonl"), '{"step":13,"rew');
    ({ runs } = await writeReport([first, second, `${first}/`], path("both")));
  });

  test("has a row of figures for each", () => {
    expect(rowsOf("both/runs.csv")).toMatchObject([
      {
        ...{ run: "a/run", state: "finished", steps: "4", seconds: "16" },
        ...{ accuracyBefore: "0.125", accuracyAfterSft: "0.75" },
        ...{ accuracyAfter: "0.5", accuracyBest: "0.75", greedyBest: "0.375" },
        ...{ lastLoss: "-0.25", medianSeconds: "4", tokensPerSecond: "250" },
      },
      {
        run: "b/run",
        state: "unfinished",
        steps: "12",
        accuracyAfter: "",
        medianSeconds: "8",
      },
    ]);
  });

  test("has every step in one table, with numbers as numbers", () => {
    const rows = rowsOf("both/metrics.csv");
    expect(rows).toHaveLength(16);
    expect(rows[1]).toMatchObject({
      run: "a/run",
      step: "2",
      loss: "-0.5",
      kl: "",
      "rewardParts/number": "0.2",
      elapsedSeconds: "3",
    });
    expect(rows[15]).toMatchObject({ run: "b/run", step: "12", kl: "0.5" });
  });

  test("tells the diagnosis, the options that differ, the passes and the showcase", () => {
    const [{ problem, changes }] = runs[1].diagnosis.findings;
    expect(changes.map(({ setting }) => setting)).toContain(
      "sampling.maxTokens",
    );
    for (const file of ["summary.md", "report.html"]) {
      expect(read(`both/${file}`)).toContain(problem);
      expect(read(`both/${file}`)).toContain("sampling.maxTokens");
    }
    const text = read("both/summary.md");
    expect(text).toContain("| seed | 1 | 0 |");
    expect(text).not.toContain("| model.name |");
    // (0.3 x 30 + 0.4 x 40) / 70
    expect(text).toContain("| 2 | 2 | 0.357 |");
    expect(text).toContain("```text\n221\n```");
  });

  test("plots the evaluation before SFT apart from the others", () => {
    const curves = curvesOf(plot("accuracy"), [runs[0]]);
    const byLog = (log) =>
      curves.find(({ series }) => series.log === log).points;
    expect(byLog("baseline")).toMatchObject([{ x: 0, y: 0.125 }]);
    expect(byLog("evals")).toEqual([
      { x: 0, y: 0.75, low: 0.375, high: 1 },
      { x: 4, y: 0.5, low: 0.25, high: 1 },
    ]);
    // Each of these intervals is a bar of its own, and no band joins them.
    expect(read("both/plots/accuracy.svg")).toMatch(
      /mark-rule role-mark[^>]*><line/,
    );
    expect(read("both/plots/loss.svg")).toMatch(/>a\/run<.*>b\/run</);
  });

  test("compares short runs by each step's reward, since a moving mean lags", () => {
    const curves = curvesOf(plot("reward"), runs);
    expect(curves.map(({ series }) => series.column)).toEqual([
      "reward",
      "reward",
    ]);
  });

  test("is replaced whole by a later report, here of a run with no step", async () => {
    write("both/notes.txt", "mine");
    await writeReport([writeRun(path("new"), {})], path("both"));
    expect(fs.readdirSync(path("both"), { recursive: true }).sort()).toEqual([
      "notes.txt",
      "plots",
      "report.html",
      "runs.csv",
      "summary.md",
    ]);
  });
});

test("thinning a long run keeps its mean and a spike of one step", () => {
  const metrics = range(3000).map((i) => ({
    step: i + 1,
    loss: i === 1234 ? 11 : 1,
  }));
  const run = readRun(writeRun(path("long"), { metrics }), "long");
  const [{ points }] = curvesOf(plot("loss"), [run]);
  expect(points).toHaveLength(300);
  expect(points.filter(({ y }) => y !== 1)).toEqual([
    { x: 1235.5, y: 2, low: 1, high: 11 },
  ]);
});

test("a run's name, a reward's name and a reply stay text in every file", async () => {
  const markup = '<img src=x onerror="f()">|\n```\n# \u0007';
  const sample = {
    step: 1,
    split: "train",
    gold: markup,
    prompt: markup,
    reply: markup,
    reward: 1,
  };
  const name = "=1+1;@A1<b>";
  const folder = writeRun(path(name), {
    metrics: [stepLine(1, { rewardParts: { [markup]: 1, "a;=1": 0 } })],
    evals: [evalLine(0, 0.5, { rewardParts: { [markup]: 1, b: 0 } })],
    samples: [sample],
  });
  await writeReport([folder], path("text"));

  const page = read("text/report.html");
  expect(page).not.toMatch(/<b>|<img src=x/);
  expect(page).toContain("&#60;img src=x onerror=&#34;f()&#34;&#62;");
  expect(page).not.toMatch(/<script|<link|https?:/);
  expect(read("text/plots/reward-parts.svg")).toContain("&lt;img src=x");

  const summary = read("text/summary.md");
  const outsideFences = summary.replace(/^````text\n.*?\n````$/gms, "");
  expect(outsideFences).toContain('| \\<img src=x onerror="f()"\\>\\| ');
  expect(outsideFences).not.toMatch(/(?<!\\)[<`]/);

  const [row] = rowsOf("text/metrics.csv");
  expect(row).toMatchObject({
    run: "'=1+1;'@A1<b>",
    "rewardParts/a;'=1": "0",
    [`rewardParts/${markup}`]: "1",
  });
});

// For Latin text no font of the system is loaded, so this is a machine with none.
test("a PNG's text is drawn, in both weights", async () => {
  const picture = async (text, weight) =>
    (
      await pngOf(
        `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><text y="15" font-family="Arimo" font-weight="${weight}">${text}</text></svg>`,
      )
    ).toString("hex");
  const pictures = [
    picture("", 400),
    picture("a", 400),
    picture("b", 400),
    picture("a", 700),
  ];
  expect(new Set(await Promise.all(pictures)).size).toBe(4);
});

test("bad input names its place, and replaces nothing", async () => {
  const sound = writeRun(path("runs/sound"), { metrics: stepLines(1) });
  const torn = writeRun(path("runs/torn"), { metrics: stepLines(2) });
  fs.appendFileSync(path("runs/torn/metrics.jsonl"), "\r\n{oops\n");
  write("summary.md", "mine");
  const cases = [
    [path("absent"), path("out"), "absent does not exist"],
    [path("job.json"), path("out"), "is not a run folder"],
    [path("runs"), path("out"), "runs/*"],
    [torn, path("out"), "metrics.jsonl, line 4 is damaged"],
    [sound, path(), "summary.md is not from a report"],
    [sound, path("summary.md"), "Cannot write to"],
  ];
  for (const [run, out, message] of cases) {
    await expect(writeReport([run], out)).rejects.toMatchObject({
      name: "InputError",
      message: expect.stringContaining(message),
    });
  }
  expect([read("summary.md"), exists("out")]).toEqual(["mine", false]);
  expect(await cohort("report", "absent")).toMatchObject({
    code: 2,
    stdout: "",
  });
});
