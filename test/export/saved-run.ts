/** Run folders on the fixtures' models, written without training. */

import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { resolveJob } from "../../lib/job/load.ts";
import { RUN_FORMAT } from "../../lib/runs/record.ts";
import { summaryWith } from "../api/records.ts";
import { MODELS_FOLDER, ORACLE_FOLDER } from "../oracle/reference.ts";

const PLAN = {
  threads: 1,
  kernels: "none",
  microBatchTokens: 256,
  recompute: false,
  cacheTokens: 512,
};

/** `model` is a fixture's name. */
export function begunRun(run: string, model: string, options: object = {}) {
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
  mkdirSync(run, { recursive: true });
  const record = { format: RUN_FORMAT, ...job, pinned };
  writeFileSync(join(run, "job.json"), JSON.stringify(record));
}

/** Its `final/` is the adapter that PEFT saved. A summary that it has is kept. */
export function savedRun(run: string, model: string, options: object = {}) {
  begunRun(run, model, options);
  const summary = join(run, "summary.json");
  if (!existsSync(summary))
    writeFileSync(summary, JSON.stringify(summaryWith()));
  const adapter = join(ORACLE_FOLDER, model.replace("-nf4", ""), "adapter");
  cpSync(adapter, join(run, "final"), { recursive: true });
}
