/** One step of SmolLM2, and the same with ten times as much of one thing. */

import { at, sum } from "../../lib/arrays.ts";
import { loadJob } from "../../lib/job/load.ts";
import type { JobInput } from "../../lib/job/schema.ts";
import type { Target } from "../part.ts";
import { table } from "../report.ts";
import { withScratchFolder } from "../scratch.ts";
import {
  fullStep,
  type Size,
  sizedJob,
  tokensOf,
  writePrompts,
} from "./jobs.ts";
import { lastStepSeconds, type ProbedRun, trainProbed } from "./probed.ts";
import { gigabytes, grouped, type Result, rounded } from "./result.ts";

/** `rows` are those of the data set. */
type Case = Size & { rows: number };

interface Measured extends Case {
  /** By the end of the first step. */
  peakBytes: number;
  flops: number;
  /** Processor time: the engine's in a step, and the main process's in the whole run. */
  stepSeconds: number;
  mainSeconds: number;
}

const SHORT: Case = {
  rows: 20_000,
  prompts: 1,
  replies: 8,
  promptTokens: 16,
  replyTokens: 64,
};

const AXES = [
  ["Reply length", "replyTokens", { ...SHORT, replies: 4, replyTokens: 256 }],
  ["Group size", "replies", SHORT],
  ["Prompts in a step", "prompts", SHORT],
  ["Rows of data", "rows", SHORT],
] as const;

/** More rows add no token to a step, so only this much noise is allowed. */
const SAME = 1.15;

/**
 * A small case is timed on its second step. A large one is timed on its first, so the
 * time that it takes to compile counts against it.
 */
export async function measureGrowth(): Promise<Result> {
  const idleBytes = await idlePeak();
  const measured = new Map<Case, Measured>();
  const lines = [
    ["", "Step", "Tokens", "Peak", "Above idle", "TFLOP", "Processor time"],
  ];
  const targets: Target[] = [];
  for (const [name, key, size] of AXES) {
    const small = measured.get(size) ?? (await measure(size, 2));
    measured.set(size, small);
    const large = await measure(
      { ...size, [key]: 10 * size[key] },
      key === "rows" ? 2 : 1,
    );
    for (const one of [small, large]) {
      lines.push([
        `${name}: ${grouped(one[key])}`,
        `${one.prompts} x ${one.replies} x ${grouped(one.replyTokens)}`,
        grouped(tokensOf(one)),
        gigabytes(one.peakBytes),
        gigabytes(one.peakBytes - idleBytes),
        (one.flops / 1e12).toFixed(2),
        `${one.stepSeconds.toFixed(1)} s`,
      ]);
    }
    const growth = (of: (one: Measured) => number): number =>
      of(large) / of(small);
    const bounded = key === "rows" ? rowTargets : stepTargets;
    for (const target of bounded(growth, idleBytes)) {
      targets.push({ ...target, name: `${name}: ${target.name}` });
    }
  }
  const heading = `SmolLM2-135M on one thread. A step is prompts x replies x tokens. Idle, the job peaks at ${gigabytes(idleBytes)}.`;
  return { blocks: [heading, table(lines)], targets };
}

type Growth = (of: (one: Measured) => number) => number;

function stepTargets(growth: Growth, idleBytes: number): Target[] {
  return [
    {
      name: "memory above idle, against the tokens",
      ratio: growth(({ peakBytes }) => peakBytes - idleBytes),
      most: rounded(growth(tokensOf)),
    },
    {
      name: "time, against the arithmetic",
      ratio: growth(({ stepSeconds }) => stepSeconds),
      most: rounded(growth(({ flops }) => flops)),
    },
  ];
}

function rowTargets(growth: Growth): Target[] {
  return [
    { name: "peak memory", ratio: growth((one) => one.peakBytes), most: SAME },
    {
      name: "the main process's time, against the rows",
      ratio: growth(({ mainSeconds }) => mainSeconds),
      most: growth(({ rows }) => rows),
    },
  ];
}

async function measure(size: Case, steps: number): Promise<Measured> {
  const run = await train(size, { steps });
  const main = run.readings.filter(({ role }) => role === "main");
  return {
    ...size,
    peakBytes: at(run.steps, 0).peakMemoryBytes,
    flops: fullStep(run, size).usefulFlops,
    stepSeconds: sum(Object.values(lastStepSeconds(run))),
    mainSeconds: at(main, main.length - 1).cpuSeconds,
  };
}

/** With everything loaded, but one token to sample and no backward pass. */
async function idlePeak(): Promise<number> {
  const { steps } = await train(
    { ...SHORT, replyTokens: 1 },
    { advantages: { type: "grpo", minDeviation: 1 } },
  );
  return at(steps, 0).peakMemoryBytes;
}

/** On one thread, since threads that wait for each other use the processor too. */
function train(
  size: Case,
  job: Pick<JobInput, "steps" | "advantages">,
): Promise<ProbedRun> {
  const [tokens, rows] = [tokensOf(size), size.rows].map(grouped);
  console.error(`A step of ${tokens} tokens, from ${rows} rows`);
  return withScratchFolder(async (folder) => {
    const lengths = Array(size.rows).fill(size.promptTokens);
    return trainProbed(
      folder,
      sizedJob(size, {
        model: loadJob("quickstart", []).model,
        data: { train: await writePrompts(folder, "train", lengths) },
        engine: { threads: 1 },
        ...job,
      }),
    );
  });
}
