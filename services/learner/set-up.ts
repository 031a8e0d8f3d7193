/** Starts the engine for a job, and readies its prompts meanwhile. */

import { setImmediate } from "node:timers/promises";
import { abortable } from "../../lib/abortable.ts";
import type { Engine, EnginePlan } from "../../lib/engine/engine.ts";
import { startEngine } from "../../lib/engine/start.ts";
import {
  CohortError,
  CrashError,
  InputError,
  OutageError,
} from "../../lib/errors.ts";
import { loadTokenizer, type Tokenizer } from "../../lib/model/tokenizer.ts";
import type { Pinned } from "../../lib/runs/record.ts";
import { progressTo, type Watch } from "../../lib/telemetry/events.ts";
import {
  type Fitted,
  fitPrompts,
  type Inputs,
  longestSequence,
} from "./inputs.ts";
import { MemoryPlanner } from "./memory/fit.ts";
import { measuredLengths } from "./memory/lengths.ts";

export interface SetUp {
  engine: Engine;
  tokenizer: Tokenizer;
  prompts: Fitted;
}

/**
 * The engine is stopped when `work` ends, however it ends. `settled` is the part of
 * its plan that is not to be chosen. It `samples` unless workers have their own.
 */
export async function withEngine<Result>(
  inputs: Inputs,
  settled: Partial<EnginePlan>,
  { signal, onEvent, samples = true }: Watch & { samples?: boolean },
  work: (setUp: SetUp) => Promise<Result>,
): Promise<Result> {
  const { job, model } = inputs;
  const planner = new MemoryPlanner(inputs, settled, samples);
  const { notice } = planner;
  if (notice) onEvent({ type: "notice", message: notice });
  const start = (plan: EnginePlan): Promise<Engine> =>
    startEngine({
      folder: model.folder,
      precision: job.precision,
      quantize: job.model.quantize,
      longestSequence: longestSequence(inputs),
      plan,
      onProgress: progressTo(onEvent),
    }).catch(blameMachine);
  const plan = planner.withoutLengths();
  // The tokenizer holds this thread, so it loads once an engine is under way.
  const reading = setImmediate().then(async () => {
    const tokenizer = loadTokenizer(model.folder, job.template);
    const prompts = await fitPrompts(inputs, tokenizer, onEvent, signal);
    return { tokenizer, prompts };
  });
  const starting = plan
    ? start(plan)
    : reading.then(({ prompts }) => {
        signal.throwIfAborted();
        return start(planner.fit(measuredLengths(inputs, prompts)).plan);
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

/** A failed start that is neither the job's fault nor a crash is this machine's. */
function blameMachine(error: unknown): never {
  const explained = [InputError, CrashError, OutageError].some(
    (kind) => error instanceof kind,
  );
  if (explained || !(error instanceof CohortError)) throw error;
  throw new OutageError(error.message);
}

export function pinnedBy({ model, data }: Inputs, { plan }: Engine): Pinned {
  return {
    modelRevision: model.revision,
    dataHash: data.hash,
    plan,
    ...(Object.keys(data.revisions).length > 0 && {
      dataRevisions: data.revisions,
    }),
  };
}
