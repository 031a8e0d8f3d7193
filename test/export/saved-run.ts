/** A finished run whose weights are a fixture's, written without training. */

import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { resolveJob } from "../../lib/job/load.ts";
import { RUN_FORMAT } from "../../lib/runs/record.ts";
import { MODELS_FOLDER, ORACLE_FOLDER } from "../oracle/reference.ts";

const PLAN = {
  threads: 1,
  kernels: "none",
  microBatchTokens: 256,
  recompute: false,
  cacheTokens: 512,
};

/** `model` is a fixture's name. Its `final/` is the adapter that PEFT saved. */
export function savedRun(run: string, model: string, options: object = {}) {
  const job = resolveJob(
    {
      model: join(MODELS_FOLDER, model),
      data: { train: { type: "generator", name: "small-sums" } },
      precision: "float32",
      sampling: { maxTokens: 10 },
      steps: 2,
      ...options,
    },
    run,
  );
  const pinned = { modelRevision: null, dataHash: "", plan: PLAN };
  const files = {
    "job.json": { format: RUN_FORMAT, ...job, pinned },
    "summary.json": { format: RUN_FORMAT, steps: 2, examples: [] },
  };
  mkdirSync(run, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(run, name), JSON.stringify(content));
  }
  const adapter = join(ORACLE_FOLDER, model.replace("-nf4", ""), "adapter");
  cpSync(adapter, join(run, "final"), { recursive: true });
  return job;
}
