/** TRL's side of the benchmark: `python/train.py`, in a process of its own. */

import { readFile, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { at } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import { packageRoot } from "../../lib/package.ts";
import type { Usage } from "../gauge.ts";
import { type Limits, runProcess } from "../process.ts";
import type { Python } from "../python.ts";
import { withScratchFolder } from "../scratch.ts";
import type { Workload } from "./workloads.ts";

const SCRIPT = join(packageRoot, "bench", "python", "train.py");
const MEMORY_LIMIT_BYTES = 12 * 2 ** 30;
/** malloc keeps what is freed, in huge pages, as it does for Cohort's engine. */
const TUNED_MALLOC = [
  "glibc.malloc.hugetlb=1",
  `glibc.malloc.mmap_threshold=${2 ** 25}`,
  `glibc.malloc.trim_threshold=${2 ** 32}`,
].join(":");

/** The choices that change TRL's speed and not its work. */
export interface TrlSettings {
  precision: "float32" | "bf16 autocast" | "bf16 weights";
  /** Replies in one forward and backward pass. */
  microBatch: number;
}

export interface TrlStep {
  seconds: number;
  sampleSeconds: number;
  /** One entry for each reply. */
  promptIds: number[][];
  replyIds: number[][];
}

export interface TrlRun extends Usage {
  steps: TrlStep[];
}

export function runTrl(
  python: Python,
  workload: Workload,
  settings: TrlSettings,
  { limits, replay }: { limits?: Limits; replay?: number[][] } = {},
): Promise<TrlRun> {
  return withScratchFolder(async (folder) => {
    const { job, modelFolder, reward, rows } = workload;
    const threads = availableParallelism();
    const request = join(folder, "request.json");
    const result = join(folder, "result.json");
    await writeFile(
      request,
      JSON.stringify({
        job,
        modelFolder,
        reward,
        rows: rows.map(({ messages, gold }) => ({ prompt: messages, gold })),
        settings,
        threads,
        replay,
      }),
    );
    const { usage } = await runProcess(
      "env",
      [
        `GLIBC_TUNABLES=${TUNED_MALLOC}`,
        python.program,
        SCRIPT,
        request,
        result,
      ],
      { memoryBytes: MEMORY_LIMIT_BYTES, ...limits },
    );
    const steps: TrlStep[] = JSON.parse(await readFile(result, "utf8"));
    checkSameWork(workload, steps);
    return { ...usage, steps };
  });
}

function checkSameWork({ job, rows }: Workload, steps: TrlStep[]): void {
  const { replies } = job.batch;
  const seen = steps.flatMap((step) => step.promptIds);
  const samePrompts =
    seen.length === rows.length * replies &&
    seen.every(
      (ids, index) =>
        ids.join() === at(rows, Math.floor(index / replies)).promptIds.join(),
    );
  if (!samePrompts) {
    throw new CohortError("TRL's prompt ids are not the same as Cohort's.");
  }
  const { ignoreStop, maxTokens } = job.sampling;
  const sampled = steps.flatMap((step) => step.replyIds);
  if (ignoreStop && sampled.some((ids) => ids.length !== maxTokens)) {
    throw new CohortError(`A reply of TRL's did not have ${maxTokens} tokens.`);
  }
}
