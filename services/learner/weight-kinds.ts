/** How an adapter, or all weights, are started, handed to workers and written. */

import { randomUUID } from "node:crypto";
import type { Checksums, Engine, Trainer } from "../../lib/engine/engine.ts";
import type { Job } from "../../lib/job/schema.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { requireFinite } from "../../lib/model/floats.ts";
import { writeModelFiles } from "../../lib/model/model-folder.ts";
import { readPeftAdapter, writePeftAdapter } from "../../lib/model/peft.ts";
import type { RunWriter } from "../../lib/runs/writer.ts";
import type { Weights } from "../../lib/transport/transport.ts";
import { givenAdapter } from "./given-adapter.ts";
import type { LocalModel } from "./inputs.ts";

export interface KindParts {
  job: Job;
  model: LocalModel;
  engine: Engine;
  run: RunWriter;
  /** Null if the only worker shares `engine`. */
  leaseMs: number | null;
  /** Nothing else reads the versions, so even an adapter need not leave `engine`. */
  workerOnly?: boolean;
}

/** A version for the workers, and what frees it once it is withdrawn. */
interface Offer {
  weights: Weights;
  free?(): Promise<void>;
}

interface WeightKind {
  trainer: Trainer;
  offer(version: number): Promise<Offer>;
  /** Into a folder that exists, in the form that PEFT or transformers loads. */
  write(folder: string): Promise<Checksums>;
}

/** `resume` is a checkpoint's folder. */
export async function startAdapter(
  parts: KindParts,
  lora: NonNullable<Job["lora"]>,
  resume: string | undefined,
): Promise<WeightKind> {
  const { job, model, engine } = parts;
  const { architecture } = model;
  const adapter = resume
    ? readPeftAdapter(resume, architecture)
    : (givenAdapter(lora, architecture) ??
      initialAdapter(architecture, lora, job.seed));
  const trainer = await engine.startTraining(
    { ...adapter, dropout: lora.dropout },
    { resume, reference: job.loss.beta > 0 },
  );
  // As in TRL, an adapter that was trained before is its own reference.
  if (lora.from !== null && !resume) await trainer.beginStage();
  const base = { name: job.model.name, revision: model.revision };
  return {
    trainer,
    offer: async () =>
      sharesEngine(parts) && parts.workerOnly
        ? offerHeld(engine, trainer)
        : { weights: await trainer.adapter() },
    async write(folder): Promise<Checksums> {
      const trained = await trainer.adapter();
      for (const layer of trained.layers) requireFinite(layer);
      writePeftAdapter(folder, trained, architecture, base);
      return {};
    },
  };
}

export async function startAllWeights(
  parts: KindParts,
  resume: string | undefined,
): Promise<WeightKind> {
  const { job, model, engine, run } = parts;
  const reference = job.loss.beta > 0;
  if (!reference) await engine.unloadAdapter(null);
  const trainer = await engine.startTraining(
    { folder: model.folder },
    { resume, reference },
  );
  function write(
    folder: string,
    precision: Job["precision"],
  ): Promise<Checksums> {
    const dtype = precision === "bf16" ? "bfloat16" : "float32";
    writeModelFiles(folder, model.folder, dtype);
    return trainer.saveWeights(folder, precision);
  }
  async function offer(version: number): Promise<Offer> {
    if (sharesEngine(parts)) return offerHeld(engine, trainer);
    if (version === 0) return { weights: null };
    // Rounded as a worker's engine would round them, which halves the transfer.
    const { folder } = await run.draft((path) => write(path, job.precision), {
      durable: false,
    });
    return { weights: { folder }, free: () => run.sweep(folder) };
  }
  // bf16 would round away most of what a low learning rate has changed.
  return { trainer, offer, write: (folder) => write(folder, "float32") };
}

function sharesEngine({ job, leaseMs }: KindParts): boolean {
  return leaseMs === null && job.rollouts.pool === null;
}

async function offerHeld(engine: Engine, trainer: Trainer): Promise<Offer> {
  const held = randomUUID();
  await trainer.share(held);
  return { weights: { held }, free: () => engine.unloadAdapter(held) };
}
