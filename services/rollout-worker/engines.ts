/** The engines that a worker of a cluster starts, one for each base model in use. */

import { abortable } from "../../lib/abortable.ts";
import type {
  Engine,
  EngineOptions,
  Precision,
  Quantize,
} from "../../lib/engine/engine.ts";
import { choosePlan, thisMachine } from "../../lib/engine/plan.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { OutageError } from "../../lib/errors.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import type { OnProgress } from "../../lib/progress.ts";
import { Slots } from "../../lib/slots.ts";
import type { Model, Models } from "./models.ts";

interface EnginesOptions {
  /** For each engine. The default is every core. */
  threads?: number | null;
  /** The most models loaded at once. The default is 2, or on a GPU 1. */
  capacity?: number;
  onProgress?: OnProgress;
}

type Form = Pick<EngineOptions, "folder" | "precision" | "quantize">;

/** An idle engine that takes longer than this to answer has hung. */
const ANSWER_MS = 30_000;
/** The cache is sized for a full batch of these. Longer ones take turns. */
const USUAL_SEQUENCE = 1024;

/** The least recently used makes way for a new one. */
export class Engines implements Models {
  readonly #options: EnginesOptions;
  /** The most recently used comes last. */
  readonly #loaded = new Map<string, Model<Engine>>();
  readonly #turn = new Slots(1);
  #closed = false;

  constructor(options: EnginesOptions = {}) {
    this.#options = options;
  }

  open(
    folder: string,
    precision: Precision,
    quantize?: Quantize,
  ): Promise<Model<Engine>> {
    // In turn, because a caller that gave up has left its load running.
    return this.#turn.use(() => this.#open({ folder, precision, quantize }));
  }

  async discard({ engine }: Model): Promise<void> {
    for (const [key, model] of this.#loaded) {
      if (model.engine === engine) this.#loaded.delete(key);
    }
    await engine.close();
  }

  /** It does not wait for a model that is loading, which is closed once loaded. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#loaded.values()].map((m) => this.discard(m)));
  }

  async #open(form: Form): Promise<Model<Engine>> {
    const key = `${form.precision} ${form.quantize ?? null} ${form.folder}`;
    const model = (await this.#alive(key)) ?? (await this.#load(form));
    if (this.#closed) await this.discard(model);
    this.#checkOpen();
    this.#loaded.delete(key);
    this.#loaded.set(key, model);
    return model;
  }

  /** Asks the engine, so that a death while it was idle is not put on a prompt. */
  async #alive(key: string): Promise<Model<Engine> | undefined> {
    const model = this.#loaded.get(key);
    if (!model) return undefined;
    try {
      await abortable(model.engine.usage(), AbortSignal.timeout(ANSWER_MS));
      return model;
    } catch {
      await this.discard(model);
      return undefined;
    }
  }

  async #load({ folder, ...stored }: Form): Promise<Model<Engine>> {
    this.#checkOpen();
    const { threads, onProgress } = this.#options;
    // An idle engine keeps all the GPU memory that it has ever used.
    const onGpu = [...this.#loaded.values()].some(
      ({ engine }) => engine.plan.device === "gpu",
    );
    const capacity = this.#options.capacity ?? (onGpu ? 1 : 2);
    const architecture = readArchitecture(folder);
    const longestSequence = Math.min(architecture.context, USUAL_SEQUENCE);
    const usual = { ...stored, longestSequence };
    const tokenizer = loadTokenizer(folder);
    for (const model of this.#loaded.values()) {
      if (this.#loaded.size >= capacity) await this.discard(model);
    }
    // Jobs share the engine, so one sequence of any length must also fit.
    const cacheTokens = Math.max(
      choosePlan(architecture, usual, thisMachine()).cacheTokens,
      architecture.context,
    );
    const engine = await startEngine({
      folder,
      ...usual,
      plan: { cacheTokens, threads: threads ?? undefined },
      onProgress,
    });
    return { engine, tokenizer };
  }

  #checkOpen(): void {
    if (this.#closed) throw new OutageError("The worker is stopping.");
  }
}
