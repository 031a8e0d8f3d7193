import { expect, test } from "vitest";
import { resolveJob } from "../../lib/job/load.ts";

const jobWith = (options) =>
  resolveJob(
    {
      model: "a/b",
      data: "rows.jsonl",
      sft: { data: "texts.jsonl" },
      ...options,
    },
    "/",
  );

test.each([
  [{}, [1e-4, 1e-4, 60]],
  [{ lora: null }, [1e-6, 2e-5, 900]],
  [{ lora: null, optimizer: "muon" }, [1e-6, 2e-5, 900]],
  [
    {
      lora: null,
      optimizer: { learningRate: 1e-4 },
      checkpoint: { everySeconds: 60 },
    },
    [1e-4, 2e-5, 60],
  ],
])("%j has the rates and the checkpoint interval %j", (options, wanted) => {
  const job = jobWith(options);
  const { optimizer, sft, checkpoint } = job;
  expect([
    optimizer.learningRate,
    sft.optimizer.learningRate,
    checkpoint.everySeconds,
  ]).toEqual(wanted);
  expect(resolveJob(job, "/")).toEqual(job);
});
