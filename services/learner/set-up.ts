/** Starts the engine for a job, and readies its prompts meanwhile. */

import { setImmediate } from "node:timers/promises";
import { abortable } from "../../lib/abortable.ts";
import type { Engine, EnginePlan } from "../../lib/engine/engine.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { loadTokenizer, type Tokenizer } from "../../lib/model/tokenizer.ts";
import type { Pinned } from "../../lib/runs/record.ts";
import { progressTo, type Watch } from "../../lib/telemetry/events.ts";
import { fitPrompts, type Inputs } from "./inputs.ts";
import { longestSequence, type Prompts } from "./prompts.ts";

export interface SetUp {
  engine: Engine;
  tokenizer: Tokenizer;
  prompts: { train: Prompts; eval: Prompts };
}

/** The engine is stopped when `work` ends, however it ends. */
export async function withEngine<Result>(
  inputs: Inputs,
  plan: Partial<EnginePlan>,
  { signal, onEvent }: Watch,
  work: (setUp: SetUp) => Promise<Result>,
): Promise<Result> {
  const { job, data, model, context } = inputs;
  const rows = data.train.concat(data.eval);
  const starting = startEngine({
    folder: model.folder,
    precision: job.precision,
    quantize: job.model.quantize,
    longestSequence: longestSequence(rows, job, context),
    plan,
    onProgress: progressTo(onEvent),
  });
  // The tokenizer holds this thread, so it loads once the engine is under way.
  const reading = setImmediate().then(async () => {
    const tokenizer = loadTokenizer(model.folder, job.template);
    return { tokenizer, prompts: await fitPrompts(inputs, tokenizer, onEvent) };
  });

  let started: Engine | undefined;
  try {
    const [engine, read] = await abortable(
      Promise.all([starting, reading]),
      signal,
    );
    started = engine;
    return await work({ engine, ...read });
  } finally {
    // A first start can take minutes, and a fault need not wait for its end.
    if (started) await started.close();
    else starting.then((engine) => engine.close()).catch(() => {});
  }
}

export function pinnedBy({ model, data }: Inputs, { plan }: Engine): Pinned {
  return { modelRevision: model.revision, dataHash: data.hash, plan };
}
