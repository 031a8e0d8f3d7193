/** Jobs whose lengths are known: prompts of digits, and noise for a reward. */

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { at, range } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import { resolveJob } from "../../lib/job/load.ts";
import type { Job, JobInput } from "../../lib/job/schema.ts";
import { packageRoot } from "../../lib/package.ts";
import { deriveSeed, randomStream } from "../../lib/random.ts";
import type { StepMetrics } from "../../lib/telemetry/metrics.ts";
import type { CohortRun } from "../cohort.ts";

/** Of a step. */
export interface Size {
  prompts: number;
  replies: number;
  promptTokens: number;
  replyTokens: number;
}

/** SmolLM2 and the random models both take one token for each digit. */
export async function writePrompts(
  folder: string,
  name: string,
  lengths: number[],
): Promise<string> {
  const random = randomStream(deriveSeed(0, name));
  const digit = (): number => Math.floor(10 * random());
  const rows = lengths.map((length) =>
    JSON.stringify({ prompt: range(length).map(digit).join("") }),
  );
  const file = join(folder, `${name}.jsonl`);
  await writeFile(file, rows.join("\n"));
  return file;
}

/** No group is flat, so every reply is trained on. */
export function noiseJob(job: JobInput): Job {
  const rewards = [join(packageRoot, "bench", "random-reward.ts")];
  return resolveJob({ rewards, template: { raw: true }, ...job }, packageRoot);
}

export function sizedJob(
  { prompts, replies, replyTokens }: Size,
  job: JobInput,
): Job {
  return noiseJob({
    steps: 1,
    batch: { prompts, replies },
    sampling: { maxTokens: replyTokens, ignoreStop: true },
    ...job,
  });
}

export function tokensOf(size: Size): number {
  return size.prompts * (size.promptTokens + size.replies * size.replyTokens);
}

/** The last step, unless it left out any of its work. */
export function fullStep({ steps }: CohortRun, size: Size): StepMetrics {
  const step = at(steps, steps.length - 1);
  const { applied, gradNorm, flatShare, replyTokens } = step;
  const whole = flatShare === 0 && replyTokens === size.replyTokens;
  if (applied && gradNorm > 0 && whole) return step;
  throw new CohortError("The step did not train on every reply in full.");
}
