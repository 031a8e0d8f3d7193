/**
 * What rounding does to a model's predictions, beside what training did to them:
 * the policy samples a few replies, and each model scores them in float32.
 */

import { abortable } from "../abortable.ts";
import { at, range, sum } from "../arrays.ts";
import type { Engine, Sequence } from "../engine/engine.ts";
import { freeMemory } from "../engine/memory/free.ts";
import { startEngine } from "../engine/start.ts";
import { readArchitecture } from "../model/config.ts";
import { weightBytes } from "../model/size.ts";
import { loadTokenizer } from "../model/tokenizer.ts";
import { LogReader } from "../runs/log-reader.ts";
import { progressTo, type Watch } from "../telemetry/events.ts";
import type { WholeModel } from "./model-tensors.ts";
import type { Origin } from "./source.ts";

/** Of absolute differences from the float32 policy's log-probs, in nats. */
export interface Gap {
  mean: number;
  largest: number;
}

export interface Drift {
  tokens: number;
  rounded: Gap;
  base: Gap;
}

const PROMPTS = 8;
const PROMPT_TOKENS = 256;
const REPLY_TOKENS = 32;
const ANY_PROMPT = "What is 17 + 26? Explain.";

export function canCompare({ folder, adapter }: WholeModel): boolean {
  const bytes = weightBytes(readArchitecture(folder), "float32", null);
  // With all weights trained, the base is a second set. The rest is for working.
  return bytes * (adapter ? 1.5 : 2.5) < freeMemory();
}

export async function measureDrift(
  model: WholeModel,
  folders: { base: string; rounded: string },
  run: Origin | null,
  watch: Watch,
): Promise<Drift> {
  const { adapter, folder, quantize } = model;
  const { sequences, exact, base } = await using(
    { folder: folders.base, quantize },
    watch,
    async (engine) => {
      if (adapter) await engine.loadAdapter("policy", adapter);
      else await engine.loadWeights("policy", { folder });
      const sequences = await sampled(engine, model, run);
      const exact = await logprobs(engine, "policy", sequences);
      return {
        sequences,
        exact,
        base: await logprobs(engine, null, sequences),
      };
    },
  );
  const rounded = await using({ folder: folders.rounded }, watch, (engine) =>
    logprobs(engine, null, sequences),
  );
  function gap(other: number[]): Gap {
    const sizes = exact.map((value, i) => Math.abs(value - at(other, i)));
    return { mean: sum(sizes) / sizes.length, largest: Math.max(...sizes) };
  }
  return { tokens: exact.length, rounded: gap(rounded), base: gap(base) };
}

async function using<Result>(
  { folder, quantize }: WholeModel,
  { signal, onEvent }: Watch,
  work: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const starting = startEngine({
    folder,
    quantize,
    device: "cpu",
    precision: "float32",
    longestSequence: PROMPT_TOKENS + REPLY_TOKENS,
    onProgress: progressTo(onEvent),
  });
  const engine = await abortable(starting, signal);
  onEvent({ type: "progress", task: "Measuring what rounding changes" });
  return abortable(work(engine), signal).finally(() => engine.close());
}

async function sampled(
  engine: Engine,
  { folder, template }: WholeModel,
  run: Origin | null,
): Promise<Sequence[]> {
  const tokenizer = loadTokenizer(folder, template);
  const system = run?.job.data.system;
  const prompts = promptsOf(run);
  const requests = prompts.map((content, index) => ({
    promptIds: tokenizer
      .encodeChat([
        ...(system ? [{ role: "system", content: system }] : []),
        { role: "user", content },
      ])
      .slice(-PROMPT_TOKENS),
    seeds: range(Math.ceil(PROMPTS / prompts.length)).map(
      (i) => index + PROMPTS * i,
    ),
    temperature: 1,
    maxTokens: REPLY_TOKENS,
    stopIds: tokenizer.stopIds,
  }));
  const replies = await engine.sample("policy", requests);
  return requests.flatMap(({ promptIds }, index) =>
    at(replies, index).map(({ ids }) => ({
      ids: [...promptIds, ...ids],
      mask: [...promptIds.map(() => 0), ...ids.map(() => 1)],
    })),
  );
}

function promptsOf(run: Origin | null): string[] {
  const prompts = new Set<string>();
  for (const { prompt } of run ? new LogReader(run.folder, "samples") : []) {
    if (prompt) prompts.add(prompt);
    if (prompts.size === PROMPTS) break;
  }
  return prompts.size > 0 ? [...prompts] : [ANY_PROMPT];
}

async function logprobs(
  engine: Engine,
  policy: string | null,
  sequences: Sequence[],
): Promise<number[]> {
  const scores = await engine.score(policy, sequences, 1);
  return scores.flatMap((score) => [...score.logprobs]);
}
