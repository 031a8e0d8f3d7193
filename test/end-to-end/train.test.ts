import { join, resolve } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import type { Summary } from "../../index.ts";
import { range, sum } from "../../lib/arrays.ts";
import { AMPLE_REPLIES, JOB, MODELS, workspace } from "./workspace.ts";

const { cohort, json, lines, read, write, path, weights, startNode } =
  workspace();
const mean = (values) => sum(values) / values.length;

const job = { ...JOB, batch: { prompts: 4, replies: AMPLE_REPLIES } };
write("job.json", JSON.stringify(job));

let output: Awaited<ReturnType<typeof cohort>>;
let summary: Summary;
beforeAll(async () => {
  output = await cohort("train", "job.json", "--out", "run");
  expect(output.code, output.stderr).toBe(0);
  summary = JSON.parse(read("run/summary.json"));
});

describe("training a tiny model", () => {
  it("raises its reward", () => {
    const rewards = lines("run/metrics.jsonl").map(({ reward }) => reward);
    const curve = rewards.map(
      (reward, index) =>
        `step ${String(index + 1).padStart(2)}  reward ${reward.toFixed(2)}  ${"#".repeat(Math.round(40 * reward))}`,
    );
    process.stdout.write(`\n${curve.join("\n")}\n\n`);
    expect(mean(rewards.slice(0, 2))).toBeLessThan(0.35);
    expect(mean(rewards.slice(-2))).toBeGreaterThan(0.8);
    expect(summary.accuracyAfter - summary.accuracyBefore).toBeGreaterThan(0.5);
  });

  it("shows progress on stderr, and results on stdout", () => {
    expect(output.stderr).toMatch(
      /step {2}2\/10 {2}reward \d\.\d+ {2}flat +\d+% {2}cut off +\d+% +\d+ tokens\/s .* left/,
    );
    expect(output.stdout).toMatch(
      /Prompt +\d+ \+ 1.*\n {2}before .*\n {2}after /,
    );
    expect(output.stdout).toMatch(/Accuracy +[\d.]+% before, [\d.]+% after/);
    expect(output.stdout).toMatch(/Cut off +[\d.]+% before, [\d.]+% after/);
    expect(output.stdout).toMatch(/Adapter +run\/final\n$/);
  });

  it("logs steps, evaluations and replies that agree with each other", () => {
    const steps = lines("run/metrics.jsonl");
    const samples = lines("run/samples.jsonl");
    expect(steps.map(({ step }) => step)).toEqual(range(10).map((i) => i + 1));
    for (const { step, reward, cutOffShare, ...rest } of steps) {
      const own = samples.filter((s) => s.split === "train" && s.step === step);
      expect(own).toHaveLength(4 * AMPLE_REPLIES);
      expect(reward).toBeCloseTo(mean(own.map((s) => s.parts.letters)), 12);
      expect(cutOffShare).toBe(mean(own.map((s) => Number(!s.finished))));
      expect(rest.sampleSeconds + rest.updateSeconds).toBeCloseTo(
        rest.seconds,
        9,
      );
      expect(rest.usefulFlops).toBeGreaterThan(0);
      expect(rest.logprobGapMax ?? 0).toBeLessThan(0.05);
    }
    expect(lines("run/evals.jsonl")).toMatchObject([
      { step: 0, prompts: 12, accuracy: summary.accuracyBefore },
      { step: 10, prompts: 12, accuracy: summary.accuracyAfter },
    ]);
    expect(summary.secondsPerStep).toBeCloseTo(
      mean(steps.map((s) => s.seconds)),
      9,
    );
    expect(JSON.parse(read("run/job.json"))).toMatchObject({
      format: 1,
      steps: 10,
      pinned: {
        dataHash: expect.stringMatching(/^[0-9a-f]{64}$/),
        plan: { threads: expect.any(Number) },
      },
    });
  });

  it("never overwrites a run", async () => {
    const before = [read("run/metrics.jsonl"), weights("run")];
    const { code, stderr } = await cohort("train", "job.json", "--out", "run");
    expect([code, stderr]).toEqual([2, expect.stringContaining("--resume")]);
    expect(await json("train", "job.json", "--out", "run", "--resume")).toEqual(
      { ...summary, folder: path("run"), weights: path("run/final") },
    );
    expect([read("run/metrics.jsonl"), weights("run")]).toEqual(before);
  });

  it("gives the same weights as a library, whose process then ends", async () => {
    write(
      "use.mjs",
      `import { train } from ${JSON.stringify(resolve("dist/index.js"))};
       const steps = [];
       const summary = await train(${JSON.stringify(job)}, {
         out: "library",
         onEvent: (event) => event.type === "step" && steps.push(event.metrics.step),
       });
       console.log(JSON.stringify([summary.weights, steps.length]));`,
    );
    const { code, stdout, stderr } = await startNode("use.mjs").ended;
    expect([code, stderr]).toEqual([0, ""]);
    expect(JSON.parse(stdout)).toEqual([path("library/final"), 10]);
    expect(weights("library")).toBe(weights("run"));
  });

  it("measures a KL term from 0, with the grpo loss on another family", async () => {
    const { folder } = await json(
      ...["train", "job.json", "--set", `model=${join(MODELS, "qwen3")}`],
      ...["--set", "loss={type: grpo, beta: 0.1}", "--set", "steps=3"],
      ...["--set", "data.eval=null"],
    );
    expect(folder).toMatch(/\/runs\/job-\d{8}-\d{6}$/);
    const name = folder.slice(folder.indexOf("/runs/"));
    const [first, , last] = lines(`${name}/metrics.jsonl`);
    expect(first.kl).toBeCloseTo(0, 6);
    expect(last.kl).toBeGreaterThan(1e-3);
  });
});

describe("cohort eval", () => {
  it("repeats a run's last evaluation", async () => {
    expect(await json("eval", "run")).toMatchObject({
      adapter: path("run/final"),
      prompts: 12,
      accuracy: summary.accuracyAfter,
      reward: summary.rewardAfter,
    });
  });

  it("repeats its first for the base model", async () => {
    const result = await json(
      ...["eval", "--model", JOB.model, "--data", "rows.jsonl"],
      ...["--set", "rewards=./letters.ts", "--set", "sampling.maxTokens=6"],
    );
    expect(result).toMatchObject({
      adapter: null,
      reward: summary.rewardBefore,
    });
  });

  it("puts an adapter on a job's model", async () => {
    const { stdout } = await cohort(
      ...[
        "eval",
        "job.json",
        "--adapter",
        "run/final",
        "--set",
        "eval.limit=2",
      ],
    );
    const { reply } = lines("run/samples.jsonl").at(-12);
    expect(stdout).toContain(reply);
    expect(stdout).toMatch(/Accuracy +[\d.]+% \(2 prompts/);
  });
});

describe("cohort generate", () => {
  it("gives the trained reply from a run, and the first from its base", async () => {
    const { before, after } = summary.examples[0];
    const greedy = [
      "--prompt",
      after.prompt,
      "--temperature=0",
      "--max-tokens=6",
    ];
    const trained = await cohort("generate", "--model", "run", ...greedy);
    const base = await json("generate", "--model", JOB.model, ...greedy);
    expect(trained.stdout).toBe(`${after.reply}\n`);
    expect(base.replies[0].text).toBe(before.reply);
    expect(after.reply).not.toBe(before.reply);
  });

  it("samples distinct replies to a raw prompt", async () => {
    const { promptIds, replies } = await json(
      ...["generate", "--model", JOB.model, "--raw", "--prompt", "7"],
      ...["--replies", "3", "--max-tokens", "5", "--seed", "4"],
    );
    expect(promptIds).toHaveLength(1);
    expect(new Set(replies.map(({ ids }) => String(ids))).size).toBe(3);
    for (const { ids, logprobs } of replies) {
      expect(logprobs.filter((value) => value < 0)).toHaveLength(ids.length);
    }
  });
});
