/** The settings that save memory, and the fewest of them that make a job fit. */

import { range } from "../../../lib/arrays.ts";
import type { Job } from "../../../lib/job/schema.ts";
import { lora } from "../../../lib/job/sections/weights.ts";

interface Saving {
  /** As `--set` takes it. */
  setting: string;
  apply(job: Job): Job;
}

const MOST_ADVICE = 3;
const DEFAULT_LORA = lora.parse({});

/** Those that apply to the job, with the ones that change its results least first. */
function savingsFor(
  job: Job,
  longestSequence: number,
  quantized: boolean,
): Saving[] {
  const { engine, sampling, optimizer, loss, model } = job;
  const savings: Saving[] = [];
  const offer = (
    applies: boolean,
    setting: string,
    change: (job: Job) => Partial<Job>,
  ): void => {
    if (applies)
      savings.push({ setting, apply: (job) => ({ ...job, ...change(job) }) });
  };
  const smallest = {
    recompute: true,
    microBatchTokens: 256,
    cacheTokens: longestSequence,
  };
  for (const [key, value] of Object.entries(smallest)) {
    const set = engine[key as keyof typeof smallest];
    offer(
      set !== undefined && set !== value,
      `engine.${key}=${value}`,
      (job) => ({
        engine: { ...job.engine, [key]: value },
      }),
    );
  }
  offer(job.precision === "float32", "precision=bf16", () => ({
    precision: "bf16",
  }));
  offer(job.rollouts.maxStaleness > 0, "rollouts.maxStaleness=0", (job) => ({
    rollouts: { ...job.rollouts, maxStaleness: 0 },
  }));
  offer(optimizer.type === "adamw", "optimizer.type=adamw8bit", (job) => ({
    optimizer: { ...job.optimizer, type: "adamw8bit" } as Job["optimizer"],
  }));
  offer(
    job.sft?.optimizer.type === "adamw",
    "sft.optimizer.type=adamw8bit",
    ({ sft }) => ({
      sft: sft && {
        ...sft,
        optimizer: { ...sft.optimizer, type: "adamw8bit" } as Job["optimizer"],
      },
    }),
  );
  offer(job.lora === null && loss.beta > 0, "loss.beta=0", (job) => ({
    loss: { ...job.loss, beta: 0 },
  }));
  const { rank } = DEFAULT_LORA;
  offer(
    (job.lora?.rank ?? Infinity) > rank && !job.lora?.from,
    `lora.rank=${rank}`,
    (job) => ({
      lora: { ...DEFAULT_LORA, ...job.lora, rank },
    }),
  );
  offer(!quantized && !model.quantize, "model.quantize=nf4", (job) => ({
    model: { ...job.model, quantize: "nf4" },
  }));
  const maxTokens = Math.floor(sampling.maxTokens / 2);
  offer(maxTokens >= 256, `sampling.maxTokens=${maxTokens}`, (job) => ({
    sampling: { ...job.sampling, maxTokens },
  }));
  return savings;
}

/** A few sets of settings with which the job fits, none of them with one to spare. */
export function settingsThatFit(
  job: Job,
  {
    longestSequence,
    quantized = false,
  }: { longestSequence: number; quantized?: boolean },
  fits: (job: Job) => boolean,
): string[][] {
  const savings = savingsFor(job, longestSequence, quantized);
  const works = (set: Saving[]): boolean => {
    const changed = set.reduce((job, { apply }) => apply(job), job);
    return !(changed.model.quantize && changed.lora === null) && fits(changed);
  };
  if (!works(savings)) return [];
  const found: Saving[][] = [];
  for (const set of subsets(savings).sort((a, b) => a.length - b.length)) {
    const spare = found.some((known) =>
      known.every((one) => set.includes(one)),
    );
    if (!spare && works(set) && found.push(set) === MOST_ADVICE) break;
  }
  return found.map((set) => set.map(({ setting }) => setting));
}

function subsets<T>(items: T[]): T[][] {
  return range(2 ** items.length).map((bits) =>
    items.filter((_, i) => (bits >> i) & 1),
  );
}
