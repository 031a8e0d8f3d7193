import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { range } from "../../lib/arrays.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { readTokenizerSettings } from "../../lib/model/tokenizer-settings.ts";
import { packageRoot } from "../../lib/package.ts";
import { evaluate } from "../../services/learner/evaluation.ts";
import { trainingOrders } from "../../services/learner/orders.ts";
import { prepareShowcase } from "../../services/learner/showcase.ts";
import { groupFor, row } from "../transport/messages.ts";
import { collecting, failureOf, order } from "./harness.ts";

const QWEN = join(packageRoot, "../shared/data/models/Qwen2.5-7B-Instruct");

const jobWith = (options) =>
  resolveJob({ model: "some/model", data: "rows.jsonl", ...options }, ".");
const prompts = {
  rows: range(4).map((index) => row(`${index}`, index + 1)),
  encode: ({ messages }) => messages.map(({ content }) => content.length),
  stopIds: [2],
  maxTokens: 16,
  context: 64,
};

/** Prompt i has i right replies. The wrong ones all give one answer. */
function answer(rollout) {
  const right = Number(rollout.row.columns.prompt);
  const rewards = rollout.request.seeds.map((_, i) => Number(i < right));
  const group = groupFor(rollout, rewards);
  for (const { grade } of group.replies) grade.answer = String(grade.correct);
  return group;
}

async function evaluating(options, work = answer) {
  const rig = await collecting({ maxTries: 2 });
  const seen = rig.work(work);
  const parts = {
    job: jobWith(options),
    collector: rig.collector,
    onEvent() {},
  };
  return { ...rig, seen, parts, run: (at = 3) => evaluate(parts, prompts, at) };
}
const valuesOf = ({ metrics }) =>
  Object.fromEntries(
    Object.entries(metrics.scores).map(([name, { value }]) => [name, value]),
  );

describe("an evaluation", () => {
  it("is one greedy reply to each prompt by default", async () => {
    const { run, seen } = await evaluating({});
    const { metrics } = await run();
    expect(
      seen.map(({ request }) => [request.temperature, request.seeds.length]),
    ).toEqual(range(4).map(() => [0, 1]));
    expect(metrics).toMatchObject({ accuracy: 0.75, repliesPerPrompt: 1 });
  });

  it("samples as training does, beside a greedy one of the first prompts", async () => {
    const sampling = { temperature: 0.8, topP: 0.9 };
    const { run, seen } = await evaluating({
      sampling,
      eval: { replies: 3, greedyRows: 2 },
    });
    const evaluation = await run();
    expect(seen.map(({ request }) => request.temperature)).toEqual([
      0.8, 0.8, 0.8, 0.8, 0, 0,
    ]);
    expect(seen[0].request.topP).toBe(0.9);
    expect(evaluation.samples).toHaveLength(12);
    expect(valuesOf(evaluation)).toEqual({
      accuracy: 0.5,
      "pass@1": expect.closeTo(0.5, 12),
      "pass@2": expect.closeTo(2 / 3, 12),
      "pass@3": 0.75,
      majority: 0.5,
      overHalf: 0.5,
      allRight: 0.25,
      greedy: 0.5,
    });
  });

  it("gives each reply its own seed, the same at every version", async () => {
    const { run, seen } = await evaluating({ eval: { replies: 3 } });
    await run(1);
    await run(2);
    const seeds = seen.flatMap(({ request }) => request.seeds);
    expect(seeds.slice(0, 12)).toEqual(seeds.slice(12));
    expect(new Set(seeds).size).toBe(12);
  });

  it("votes on the replies' texts when the reward reads no answer", async () => {
    const { run } = await evaluating({ eval: { replies: 3 } }, (rollout) => {
      const group = groupFor(rollout, [1, 1, 0]);
      group.replies[1].text = ` ${group.replies[0].text}\n`;
      return group;
    });
    expect(valuesOf(await run()).majority).toBe(1);
  });

  it("passes training groups that are outstanding, and leaves them in order", async () => {
    const { run, collector } = await evaluating({}, (rollout) =>
      rollout.id.startsWith("eval")
        ? answer(rollout)
        : groupFor(rollout, [1, 0]),
    );
    collector.request(["a", "b"].map(order));
    expect((await run()).metrics.prompts).toBe(4);
    expect(collector.outstanding).toBe(2);
    expect((await collector.next(1)).order.id).toBe("a");
  });

  it("leaves a prompt that always fails out of both scores, and counts it", async () => {
    const { run } = await evaluating({ eval: { greedyRows: 2 } }, (rollout) =>
      rollout.row.columns.prompt === "1"
        ? failureOf(rollout, "No.")
        : answer(rollout),
    );
    const evaluation = await run();
    expect(evaluation.metrics).toMatchObject({ prompts: 3, setAside: 1 });
    expect(valuesOf(evaluation)).toMatchObject({ accuracy: 2 / 3, greedy: 0 });
  });
});

it("showcase prompts get the system message, and no reward", async () => {
  const { parts, seen } = await evaluating(
    {
      data: { train: "rows.jsonl", system: "Sys" },
      eval: { showcase: { prompts: ["Why?"], maxTokens: 5 } },
    },
    (rollout) => groupFor(rollout, [null]),
  );
  expect(await prepareShowcase(parts, prompts)()).toEqual([
    { prompt: "Why?", reply: "Reply 0" },
  ]);
  expect(seen).toMatchObject([
    { rewards: [], request: { promptIds: [3, 4], maxTokens: 5 } },
  ]);
});

describe("a rollout's request", () => {
  const requestOf = (job, given = prompts) =>
    trainingOrders(job, given)(0).request;

  it("has neutral filters, whatever the model's generation config says", ({
    skip,
  }) => {
    skip(!existsSync(QWEN), `${QWEN} is not there`);
    const job = jobWith({ model: QWEN });
    const stopIds = readTokenizerSettings(QWEN).eosIds;
    const neutral = {
      temperature: 1,
      topK: 0,
      topP: 1,
      minP: 0,
      repetitionPenalty: 1,
    };
    expect(job.sampling).toMatchObject(neutral);
    expect(requestOf(job, { ...prompts, stopIds })).toMatchObject({
      ...neutral,
      stopIds: [151645, 151643],
    });
  });

  it("adds the job's stops to the model's, unless all are ignored", () => {
    const sampling = { stop: "</a>", stopIds: [5, 9], stopAfterJson: true };
    expect(requestOf(jobWith({ sampling }))).toMatchObject({
      stop: ["</a>"],
      stopIds: [2, 5, 9],
      stopAfterJson: true,
    });
    expect(
      requestOf(jobWith({ sampling: { ...sampling, ignoreStop: true } })),
    ).toMatchObject({
      stop: [],
      stopIds: [],
      stopAfterJson: false,
    });
  });
});

it.each([
  [{ eval: { passAt: 4, replies: 2 } }, /eval.passAt asks for pass@4/],
  [{ eval: { metric: "pass@2" } }, /eval.metric asks for pass@2/],
  [{ eval: { metric: "greedy" } }, /needs a number of rows in eval.greedyRows/],
  [{ eval: { replies: 2, temperature: 0 } }, /eval.replies must be 1/],
  [{ eval: { earlyStop: { patience: 2 } } }, /set eval.every/],
  [{ eval: { every: 1, earlyStop: {} } }, /needs a patience or a target/],
  [{ template: { raw: true, text: "x" } }, /only one of text and raw/],
  [
    { template: { arguments: { messages: [] } } },
    /template.arguments.messages/,
  ],
  [{ sampling: { stop: [""] } }, /sampling.stop.0 must not be empty/],
])("%j is refused", (options, message) => {
  expect(() => jobWith(options)).toThrow(message);
});
