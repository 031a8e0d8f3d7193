/** The supervised stage: the mean cross-entropy over each step's target tokens. */

import { abortable } from "../../lib/abortable.ts";
import { placesIn } from "../../lib/algorithms/remaining.ts";
import { range, sum } from "../../lib/arrays.ts";
import { dataOrder } from "../../lib/data/order.ts";
import type { Sequence, Trainer } from "../../lib/engine/engine.ts";
import { rateShareAt } from "../../lib/engine/optimizers/schedule.ts";
import { deriveSeed } from "../../lib/random.ts";
import { STEP_TASKS } from "../../lib/telemetry/events.ts";
import type { Learner } from "./learner.ts";
import { checkpointIfDue, requireFinite } from "./milestones.ts";
import type { SftRows } from "./sft-rows.ts";

export async function trainSft(
  learner: Learner,
  { rows, encode }: SftRows,
): Promise<void> {
  const { job, trainer, trained, journal, signal, onEvent } = learner;
  if (!job.sft) return;
  const { batch, passes, optimizer } = job.sft;
  const places = job.sft.steps
    ? job.sft.steps * batch
    : placesIn(passes, rows.length);
  const steps = Math.ceil(places / batch);
  const taken = journal.state.sft?.steps ?? 0;
  if (taken === steps) return;
  const seed = deriveSeed(job.seed, "sft");
  const rowAt = dataOrder(rows, seed, job.data.shuffle);

  for (let step = taken; step < steps; step++) {
    const started = performance.now();
    onEvent({
      type: "progress",
      task: STEP_TASKS.sft,
      done: step,
      total: steps,
    });
    const first = step * batch;
    const sequences = range(Math.min(batch, places - first)).map((offset) =>
      encode(rowAt(first + offset)),
    );
    const loss = await abortable(
      crossEntropy(trainer, sequences, deriveSeed(seed, "dropout", step)),
      signal,
    );

    journal.midUpdate = true;
    const rateShare = rateShareAt(optimizer, step, steps);
    const update = await trainer.update(optimizer, rateShare);
    if (step + 1 === steps) await trainer.beginStage();
    journal.recordSft({
      steps,
      ...loss,
      ...update,
      learningRate: rateShare * optimizer.learningRate,
      seconds: (performance.now() - started) / 1000,
    });
    await requireFinite(learner, optimizer, loss.loss);
    await checkpointIfDue(learner);
  }
  await trained.publish(learner, journal.version);
}

/** Adds the loss's gradient to the trainer's. */
export async function crossEntropy(
  trainer: Trainer,
  sequences: Sequence[],
  dropoutSeed?: number,
): Promise<{ loss: number; entropy: number; tokens: number }> {
  const tokens = sum(sequences.map(({ mask }) => sum(mask)));
  const result = { loss: 0, entropy: 0, tokens };
  await trainer.backward(
    sequences,
    1,
    ({ logprobs, entropies }) => {
      result.loss -= sum(logprobs) / tokens;
      result.entropy += sum(entropies) / tokens;
      return logprobs.map(() => -1 / tokens);
    },
    { dropoutSeed },
  );
  return result;
}
