import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { jsonLines, metricsOf, sampleOf } from "./records.ts";
import { startApi, TOKENS } from "./server.ts";
import { expectProblem } from "./setup.ts";

const api = await startApi();
afterAll(api.close);

async function jobWith(log, lines) {
  const job = await api.submit();
  job.write(log, jsonLines(lines));
  const get = async (route) => (await api.get(`${job.path}/${route}`)).body;
  return { ...job, get };
}

describe("series", () => {
  test("a point has the mean and the extremes of its lines", async () => {
    const rewards = [1, 3, null, 5, null, null, -2];
    const job = await jobWith(
      "metrics.jsonl",
      rewards.map((reward, i) => ({ step: i + 1, reward, loss: 0 })),
    );
    expect(await job.get("series?fields=reward&points=4")).toEqual({
      stride: 2,
      steps: [2, 4, 6, 7],
      curves: {
        reward: {
          mean: [2, 5, null, -2],
          min: [1, 5, null, -2],
          max: [3, 5, null, -2],
          last: -2,
        },
      },
    });
  });

  test("no range or number of points loses a spike", async () => {
    const norms = range(3000).map((i) => (i % 997 === 5 ? 1000 + i : i % 7));
    const job = await jobWith(
      "metrics.jsonl",
      norms.map((gradNorm, i) => ({ ...metricsOf(i + 1), gradNorm })),
    );
    const step = fc.integer({ min: 0, max: 3100 });
    const asked = fc.record({
      from: step,
      to: step,
      points: fc.integer({ min: 2, max: 600 }),
    });
    await fc.assert(
      fc.asyncProperty(asked, async (query) => {
        const { steps, curves } = await job.get(
          `series?fields=gradNorm&${new URLSearchParams(query)}`,
        );
        const within = norms.slice(Math.max(0, query.from - 1), query.to);
        expect(steps.length).toBeLessThanOrEqual(query.points);
        expect(Math.max(...curves.gradNorm.max)).toBe(Math.max(...within));
        expect(Math.min(...curves.gradNorm.min)).toBe(Math.min(...within));
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  test("follow a log that grows, is torn, and is wound back", async () => {
    const line = (step, more) => ({
      step,
      rewardParts: { "a,b": step },
      ...more,
    });
    const job = await jobWith("metrics.jsonl", [line(1), line(2)]);
    const means = async () => {
      const { curves } = await job.get("series");
      return Object.entries(curves).map(([path, { mean }]) => [path, mean]);
    };
    expect(await means()).toEqual([["rewardParts.a,b", [1, 2]]]);
    const third = jsonLines([line(3, { applied: false })]);
    job.append("metrics.jsonl", `damaged\n${third}{"step":4`);
    expect(await means()).toEqual([
      ["rewardParts.a,b", [1, 2, 3]],
      ["applied", [null, null, 0]],
    ]);
    const again = range(9).map((i) => ({ step: i + 1, kl: 0.1 }));
    job.write("metrics.jsonl", jsonLines(again));
    expect(await means()).toEqual([["kl", Array(9).fill(0.1)]]);
    expect((await job.get("series?log=sft")).steps).toEqual([]);
  });
});

describe("groups", () => {
  /** Some replies are longer than a probe, and every tenth step is evaluated. */
  const samples = range(61).flatMap((step) =>
    [step > 0 && "train", step % 10 === 0 && "eval"]
      .filter(Boolean)
      .flatMap((split) =>
        range(12).map((i) => ({
          ...sampleOf(step, "x".repeat((step * i) % 13 === 5 ? 40_000 : i)),
          split,
          group: `${split}-${step}-${Math.floor(i / 4)}`,
          reward: i,
          correct: i % 4 === 0,
        })),
      ),
  );

  test("every step's are found, and lead to their replies", async () => {
    const job = await jobWith("samples.jsonl", samples);
    for (const step of range(63)) {
      for (const split of ["train", "eval"]) {
        const wanted = samples.filter(
          (one) => one.step === step && one.split === split,
        );
        const { items } = await job.get(`groups?step=${step}&split=${split}`);
        expect(items.flatMap(({ rewards }) => rewards)).toEqual(
          wanted.map(({ reward }) => reward),
        );
        expect(items.map(({ group }) => group)).toEqual([
          ...new Set(wanted.map(({ group }) => group)),
        ]);
      }
    }
    const first = await job.get("groups?step=30&limit=2");
    const rest = await job.get(`groups?step=30&cursor=${first.next}`);
    expect(rest).toMatchObject({
      items: [{ group: "train-30-2", correct: 1 }],
      next: null,
    });
    const replies = await job.get(
      `samples?limit=4&cursor=${rest.items[0].samples}`,
    );
    expect(replies.items).toEqual(
      samples.filter(({ group }) => group === "train-30-2"),
    );
  });
});

test("a stream of recent events skips a long history, and still ends", async () => {
  const job = await api.submit();
  job.take();
  for (const i of range(1000))
    job.say({ type: "step", metrics: metricsOf(i + 1) });
  job.succeed();
  const { text } = await api.get(`${job.path}/events?from=recent`);
  const steps = [...text.matchAll(/"step":(\d+)/g)].map(([, n]) => Number(n));
  expect(steps.length).toBeGreaterThan(100);
  expect(steps.length).toBeLessThan(900);
  expect(steps).toEqual(
    range(1000)
      .map((i) => i + 1)
      .slice(-steps.length),
  );
  expect(text).toMatch(/event: end\n.*"succeeded"/);
});

describe("checking a job", () => {
  const check = (body) => api.call("POST", "/v1/jobs/check", { body });

  test("gives its options, and stores nothing", async () => {
    const before = api.store.ids();
    const { body } = await check("extends: quickstart\nsteps: 3");
    expect(body.job).toMatchObject({ steps: 3, lora: { rank: 16 } });
    expect(api.store.ids()).toEqual(before);
  });

  test.each([
    ["extends: quickstart\nbatch:\n  replies: 1\nstpes: 2", [4, 3]],
    ["extends: quickstart\n\nsteps: 1\nsteps: 2", [4]],
    ["steps: 1", [undefined, undefined]],
  ])("names the lines at fault in %j", async (text, lines) => {
    const { body } = await check(text);
    expect(body.errors.map(({ line }) => line)).toEqual(lines);
  });
});

test("a cookie stands for a token in downloads, and nowhere else", async () => {
  const job = await api.submit();
  job.write("final/adapter_config.json", "{}");
  const as = (token) => ({
    token: null,
    headers: { cookie: `a=b; cohort-token=${btoa(token)}` },
  });
  const file = `${job.path}/artifacts/final/adapter_config.json`;
  expect((await api.get(file, as(TOKENS.redReader))).text).toBe("{}");
  expectProblem(await api.get(file, as(TOKENS.blue)), 404, "job-not-found");
  expectProblem(await api.get(job.path, as(TOKENS.red)), 401, "unauthorized");
  const cancel = await api.call("POST", `${job.path}/cancel`, as(TOKENS.red));
  expectProblem(cancel, 401, "unauthorized");
});

test.each(["best", ".", "../history", "final/.."])(
  "%s is not a folder of weights to archive",
  async (folder) => {
    const job = await api.submit();
    job.write("final/adapter_config.json", "{}");
    job.write("job.json", "{}");
    const reply = await api.get(`${job.path}/archive?folder=${folder}`);
    expectProblem(reply, 404, "not-found");
  },
);
