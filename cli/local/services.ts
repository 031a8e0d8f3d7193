/**
 * The services in one process: a grader and a rollout worker behind the in-memory
 * transport, and one engine that the worker shares with whoever drives them.
 */

import { setImmediate } from "node:timers/promises";
import { abortable } from "../../lib/abortable.ts";
import type { Engine, EnginePlan } from "../../lib/engine/engine.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { memoryTransport } from "../../lib/transport/memory.ts";
import type { Transport } from "../../lib/transport/transport.ts";
import { createGrader } from "../../services/grader/grader.ts";
import {
  longestSequence,
  type Prompts,
} from "../../services/learner/prompts.ts";
import { runWorker } from "../../services/rollout-worker/worker.ts";
import { fitPrompts, type Inputs, progressTo, type Watch } from "./inputs.ts";

export interface LocalServices extends Watch {
  engine: Engine;
  transport: Transport;
  prompts: { train: Prompts; eval: Prompts };
}

/** Everything that it starts is stopped when `drive` ends, however it ends. */
export async function withServices<Result>(
  inputs: Inputs,
  plan: Partial<EnginePlan>,
  watch: Watch,
  drive: (services: LocalServices) => Promise<Result>,
): Promise<Result> {
  const { job, data, model, context } = inputs;
  const { onEvent } = watch;
  const stop = new AbortController();
  const signal = AbortSignal.any([watch.signal, stop.signal]);
  const grader = createGrader();
  const starting = startEngine({
    folder: model.folder,
    precision: job.precision,
    longestSequence: longestSequence(
      data.train.concat(data.eval),
      job,
      context,
    ),
    plan,
    onProgress: progressTo(onEvent),
  });
  // The tokenizer holds this thread, so it loads once the others are under way.
  const reading = setImmediate().then(() => {
    const tokenizer = loadTokenizer(model.folder);
    return { tokenizer, prompts: fitPrompts(inputs, tokenizer, onEvent) };
  });

  let started: Engine | undefined;
  try {
    const [engine, { tokenizer, prompts }] = await abortable(
      Promise.all([starting, reading, grader.check(job.rewards)]),
      signal,
    );
    started = engine;
    const transport = memoryTransport(grader);
    runWorker({ transport, engine, tokenizer }, signal).catch((error) =>
      stop.abort(error),
    );
    return await drive({ engine, transport, prompts, signal, onEvent });
  } finally {
    stop.abort();
    // A first start can take minutes, and a fault need not wait for its end.
    if (!started) starting.then((engine) => engine.close()).catch(() => {});
    await Promise.all([started?.close(), grader.close()]);
  }
}
