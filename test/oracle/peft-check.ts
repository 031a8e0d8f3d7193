/**
 * The live check: trains with the built command, samples from `final/`, and has
 * PEFT, or for all weights transformers, load that folder and score the same
 * replies.
 */

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cohortCommand, trainIn } from "../../bench/cohort.ts";
import { withScratchFolder } from "../../bench/scratch.ts";
import { at } from "../../lib/arrays.ts";
import type { Precision } from "../../lib/engine/engine.ts";
import type { Job } from "../../lib/job/schema.ts";
import { absoluteErrors, FLOAT32_TOLERANCE, relativeError } from "./compare.ts";

interface Generation {
  promptIds: number[];
  replies: { ids: number[]; logprobs: number[] }[];
}

/** `adapted` and `base` hold the log-probs of each generation's replies. */
interface PeftScores {
  mismatchedKeys: string[];
  adapted: number[][];
  base: number[][];
}

export type RunScript = (script: string, args: string[]) => Promise<void>;

const PROMPT = "What is 17 + 26? Explain.";

/** Training that does less than this could be ignored and still pass. */
const LEAST_EFFECT = 100 * FLOAT32_TOLERANCE;

export function checkWithPeft(
  job: Job,
  runScript: RunScript,
): Promise<{ passed: boolean; lines: string[] }> {
  return withScratchFolder(async (folder) => {
    await trainIn(folder, job);
    const final = join(folder, "run", "final");
    const exact = await generate(final, "float32");
    const rounded = await generate(final, "bf16");

    const generations = join(folder, "generations.json");
    const result = join(folder, "scores.json");
    await writeFile(generations, JSON.stringify([exact, rounded]));
    await runScript("peft_check.py", [
      final,
      job.model.name,
      PROMPT,
      generations,
      result,
    ]);
    const peft: PeftScores = JSON.parse(await readFile(result, "utf8"));

    const error = relativeError(logprobsOf(exact), at(peft.adapted, 0));
    const effect = relativeError(at(peft.base, 0), at(peft.adapted, 0));
    const gap = absoluteErrors(logprobsOf(rounded), at(peft.adapted, 1));
    const loader = job.lora ? "PEFT" : "transformers";
    return {
      passed:
        peft.mismatchedKeys.length === 0 &&
        error < FLOAT32_TOLERANCE &&
        effect > LEAST_EFFECT,
      lines: [
        `missing or unexpected keys: ${peft.mismatchedKeys.join(", ") || "none"}`,
        `float32 against ${loader}: ${brief(error)} relative over ${logprobsOf(exact).length} tokens (below ${brief(FLOAT32_TOLERANCE)} passes)`,
        `the base model against ${loader}: ${brief(effect)} relative (above ${brief(LEAST_EFFECT)} passes)`,
        `bf16 against ${loader}: mean ${brief(gap.mean)}, largest ${brief(gap.largest)} nats`,
      ],
    };
  });
}

async function generate(
  model: string,
  precision: Precision,
): Promise<Generation> {
  const { stdout } = await cohortCommand([
    "generate",
    `--model=${model}`,
    `--prompt=${PROMPT}`,
    "--replies=4",
    "--max-tokens=32",
    "--seed=0",
    `--precision=${precision}`,
  ]);
  return JSON.parse(stdout);
}

function logprobsOf({ replies }: Generation): number[] {
  return replies.flatMap((reply) => reply.logprobs);
}

function brief(value: number): string {
  return value.toExponential(1);
}
