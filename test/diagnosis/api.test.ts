import { pino } from "pino";
import { expect, it } from "vitest";
import { CohortClient } from "../../lib/client/client.ts";
import { diagnose } from "../../lib/diagnosis/diagnose.ts";
import { reportTo } from "../../services/learner/job-log.ts";
import { jsonLines } from "../api/records.ts";
import { TOKENS } from "../api/server.ts";
import { expectProblem, testApi } from "../api/setup.ts";
import { steadyRun } from "./simulated.ts";

async function watching() {
  const api = await testApi();
  const job = await api.submit();
  const client = new CohortClient({ url: api.url, token: TOKENS.redReader });
  return { api, job, client, diagnosis: () => client.getDiagnosis(job.id) };
}

it("follows a job's logs, through a torn line and a return to a checkpoint", async () => {
  const { api, job, diagnosis } = await watching();
  expect(await diagnosis()).toEqual({ step: 0, findings: [] });

  // More than one read holds, with a gain in reward and a fall in accuracy.
  const change = (step) => ({
    reward: step / 1000,
    ...(step > 900 && { cutOffShare: 1 }),
  });
  const steps = [...steadyRun(0, 1000, change)];
  const evals = [0.8, 0.8, 0.3].map((accuracy, i) => ({
    step: 400 * i,
    prompts: 100,
    accuracy,
  }));
  const whole = diagnose(api.store.get(job.id).job, steps, evals);
  expect(whole.findings).toMatchObject([
    { code: "replies-cut-off" },
    { code: "held-out-falling", since: 800 },
  ]);

  const text = jsonLines(steps);
  const torn = text.indexOf('{"step":951') + 20;
  job.write("evals.jsonl", jsonLines(evals));
  job.write("metrics.jsonl", `not a line\n${text.slice(0, torn)}`);
  expect((await diagnosis()).step).toBe(950);
  job.append("metrics.jsonl", text.slice(torn));
  expect(await Promise.all([diagnosis(), diagnosis()])).toEqual([whole, whole]);

  job.write("evals.jsonl", "");
  job.write(
    "metrics.jsonl",
    jsonLines([...steadyRun(1, 1100, (step) => ({ reward: step }))]),
  );
  expect(await diagnosis()).toEqual({ step: 1100, findings: [] });
});

it("logs findings, sends them as events, and shows them to the job's team alone", async () => {
  const { api, job, client } = await watching();
  const lines = steadyRun(0, 5, () => ({ cutOffShare: 1 }));
  const [finding] = diagnose(api.store.get(job.id).job, lines).findings;
  job.take();
  const logged = [];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line)) });
  reportTo(log, { record: job.say })({ type: "finding", finding });
  expect(logged).toMatchObject([
    { level: 40, code: "replies-cut-off", msg: finding.problem },
  ]);
  job.succeed();
  const events = [];
  for await (const event of client.events(job.id)) events.push(event);
  expect(events.filter(({ type }) => type === "finding")).toMatchObject([
    { finding: { ...finding, code: "replies-cut-off" } },
  ]);
  const reply = await api.get(`${job.path}/diagnosis`, { token: TOKENS.blue });
  expectProblem(reply, 404, "job-not-found");
});
