/** Sampling options, a template and evaluation, through the built command. */

import { beforeAll, expect, it } from "vitest";
import { JOB, workspace } from "./workspace.ts";

const { write, read, lines, json, cohort } = workspace();
const STOP = "e";

let summary: { steps: number; showcase: unknown };
beforeAll(async () => {
  write("chat.jinja", "{{ mark }}{{ messages[-1].content }}=");
  write(
    "filtered.json",
    JSON.stringify({
      ...JOB,
      model: { name: JOB.model, quantize: "nf4" },
      template: { path: "chat.jinja", arguments: { mark: "Q:" } },
      sampling: {
        maxTokens: 6,
        topK: 40,
        topP: 0.9,
        repetitionPenalty: 1.2,
        stop: STOP,
      },
      batch: { prompts: 4, replies: 24 },
      rollouts: { maxStaleness: 1 },
      eval: {
        every: 2,
        replies: 4,
        greedyRows: 3,
        metric: "reward",
        // No rise is a gain, so patience runs out at the second try.
        earlyStop: { patience: 2, minGain: 10 },
        showcase: { prompts: ["1 + 1"] },
      },
    }),
  );
  await json("train", "filtered.json", "--out", "run", "--set", "steps=2");
  summary = await json("train", "filtered.json", "--out", "run", "--resume");
}, 120_000);

it("evaluates on schedule and stops early, across a resume and with stale groups", () => {
  expect(lines("run/evals.jsonl").map(({ step }) => step)).toEqual([0, 2, 4]);
  expect(summary.steps).toBe(4);
  expect(summary.showcase).toEqual([
    { prompt: "1 + 1", reply: expect.any(String) },
  ]);
});

it("trains at a ratio of 1, on replies that end at their stop", () => {
  expect(lines("run/metrics.jsonl")[0].logprobGapMax).toBeLessThan(0.02);
  const stopped = lines("run/samples.jsonl").filter(({ reply }) =>
    reply.includes(STOP),
  );
  expect(stopped.length).toBeGreaterThan(20);
  for (const { reply, finished } of stopped) {
    expect([reply.indexOf(STOP), finished]).toEqual([reply.length - 1, true]);
  }
});

it("cohort eval repeats the run's last evaluation, on its 4-bit base", async () => {
  const { reward, scores } = lines("run/evals.jsonl").at(-1);
  const result = await json("eval", "--model", "run/final");
  expect(result).toMatchObject({ reward, scores, repliesPerPrompt: 4 });
  expect(new Set(result.samples.map(({ place }) => place)).size).toBe(10);
});

it("cohort generate uses the run's template, which final/ holds too", async () => {
  const ask = [
    "generate",
    "--prompt",
    "7",
    "--max-tokens",
    "6",
    "--replies",
    "3",
  ];
  const [trained, greedy] = await Promise.all([
    json(...ask, "--model", "run"),
    json(
      ...ask,
      "--model",
      JOB.model,
      "--top-k",
      "1",
      "--template",
      "run/final/chat_template.jinja",
    ),
  ]);
  expect(read("run/final/chat_template.jinja")).toContain("Q:");
  expect(trained.promptIds).toEqual(greedy.promptIds);
  expect(new Set(greedy.replies.map(({ ids }) => String(ids))).size).toBe(1);
});

it("a stop id that the model lacks is refused", async () => {
  const { code, stderr } = await cohort("eval", "run", "--stop-ids", "5,99999");
  expect([code, stderr]).toEqual([
    2,
    expect.stringContaining("stopIds has 99999"),
  ]);
});
