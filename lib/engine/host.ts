/**
 * The engine itself, as it runs in its own process. Long work goes in short
 * pieces, a decoding step or a micro-batch, with calls answered in between.
 */

import type { Adapter } from "../model/adapter.ts";
import { openWeights } from "../model/weights.ts";
import { Batcher } from "./batcher.ts";
import type {
  BackwardOptions,
  Sample,
  SampleRequest,
  Sequence,
  TokenGradients,
  TokenScores,
  Trainer,
  TrainingOptions,
} from "./engine.ts";
import { tidy } from "./executor.ts";
import { BASE_POLICY, type Model, type Policy } from "./model.ts";
import { scoreInParts } from "./trained/scoring.ts";
import { SharedPolicy } from "./trained/shared-policy.ts";
import { type Backward, Training } from "./training.ts";
import { scoreTree } from "./tree-pass.ts";
import { tf } from "./xla/tensorflow.ts";

/** What a trainer's caller can ask of its `Training` directly. */
export type TrainingMethod =
  Exclude<keyof Trainer, "backward" | "share" | "close"> | "values";

interface Loaded {
  shared: SharedPolicy;
  /** The calls that are using it. */
  calls: Set<Promise<unknown>>;
  batcher: Batcher;
}

export class Host {
  readonly #model: Model;
  readonly #loaded = new Map<string | null, Loaded>();
  readonly #trainings = new Map<
    number,
    { training: Training; backward?: Backward }
  >();
  #trainingsStarted = 0;

  constructor(model: Model) {
    this.#model = model;
    this.#add(null, () => new SharedPolicy(BASE_POLICY));
  }

  loadAdapter(name: string, adapter: Adapter): void {
    const vectors = () => adapter.layers.map((layer) => tf.tensor1d(layer));
    this.#add(
      name,
      () =>
        new SharedPolicy(tidy(() => this.#model.policy(adapter, vectors()))),
    );
  }

  loadWeights(name: string, from: { folder: string } | { held: string }): void {
    this.#add(name, () =>
      "held" in from
        ? this.#find(from.held).shared.hold()
        : new SharedPolicy(this.#readPolicy(from.folder)),
    );
  }

  async unloadAdapter(name: string | null): Promise<void> {
    const { shared, calls, batcher } = this.#find(name);
    this.#loaded.delete(name);
    await Promise.allSettled(calls);
    batcher.dispose();
    shared.release();
    if (name === null) this.#model.dispose();
  }

  release(adapter: string | null, sessions: string[]): void {
    this.#loaded.get(adapter)?.batcher.release(sessions);
  }

  sample(
    adapter: string | null,
    requests: SampleRequest[],
  ): Promise<Sample[][]> {
    return this.#using(adapter, ({ batcher }) => batcher.sample(requests));
  }

  score(
    adapter: string | null,
    sequences: Sequence[],
    temperature: number,
  ): Promise<TokenScores[]> {
    const model = this.#model;
    return this.#using(adapter, ({ shared: { policy } }) =>
      scoreInParts(model, sequences, (tree) =>
        scoreTree(model, policy, tree, temperature),
      ),
    );
  }

  startTraining(
    start: Adapter | { folder: string },
    options: TrainingOptions,
  ): number {
    const training = new Training(this.#model, start, options);
    this.#trainings.set(++this.#trainingsStarted, { training });
    return this.#trainingsStarted;
  }

  beginBackward(
    id: number,
    sequences: Sequence[],
    temperature: number,
    options: BackwardOptions,
  ): ReturnType<Backward["next"]> {
    const entry = this.#training(id);
    entry.backward?.return();
    entry.backward = entry.training.backward(sequences, temperature, options);
    return entry.backward.next();
  }

  /** Null gives the pass up. */
  continueBackward(
    id: number,
    gradients: TokenGradients[] | null,
  ): ReturnType<Backward["next"]> {
    const { backward } = this.#training(id);
    if (!backward) throw new Error("No backward pass has begun.");
    return gradients ? backward.next(gradients) : backward.return();
  }

  callTraining(
    id: number,
    method: TrainingMethod,
    parameters: unknown[],
  ): unknown {
    const { training } = this.#training(id);
    return Reflect.apply(training[method], training, parameters);
  }

  share(id: number, name: string): void {
    this.#add(name, () => this.#training(id).training.policy().hold());
  }

  endTraining(id: number): void {
    const { training, backward } = this.#training(id);
    this.#trainings.delete(id);
    backward?.return();
    training.dispose();
  }

  #add(name: string | null, load: () => SharedPolicy): void {
    if (this.#loaded.has(name))
      throw new Error(`Adapter ${name} is loaded already.`);
    const shared = load();
    const batcher = new Batcher(this.#model, shared.policy);
    this.#loaded.set(name, { shared, batcher, calls: new Set() });
  }

  #readPolicy(folder: string): Policy {
    const file = openWeights(folder);
    try {
      return this.#model.policyFromFile(file);
    } finally {
      file.close();
    }
  }

  #using<T>(
    adapter: string | null,
    work: (loaded: Loaded) => Promise<T>,
  ): Promise<T> {
    const loaded = this.#find(adapter);
    const call = work(loaded).finally(() => loaded.calls.delete(call));
    loaded.calls.add(call);
    return call;
  }

  #find(adapter: string | null): Loaded {
    const loaded = this.#loaded.get(adapter);
    if (!loaded) throw new Error(`Adapter ${adapter} is not loaded.`);
    return loaded;
  }

  #training(id: number): { training: Training; backward?: Backward } {
    const entry = this.#trainings.get(id);
    if (!entry) throw new Error("This trainer is closed.");
    return entry;
  }
}
