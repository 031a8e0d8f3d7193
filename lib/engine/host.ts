/**
 * The engine itself, as it runs in its own process. Long work goes in short
 * pieces, a decoding step or a micro-batch, with calls answered in between.
 */

import { setImmediate } from "node:timers/promises";
import { at } from "../arrays.ts";
import type { Adapter } from "../model/adapter.ts";
import { Batcher } from "./batcher.ts";
import type {
  AdamWSettings,
  OptimizerState,
  Sample,
  SampleRequest,
  Sequence,
  TokenScores,
} from "./engine.ts";
import { dispose, tidy } from "./executor.ts";
import { BASE_POLICY, type Model, type Policy } from "./model.ts";
import { packSequences } from "./prefix-tree.ts";
import { type Backward, Training } from "./training.ts";
import { scoreTree } from "./tree-pass.ts";
import { tf } from "./xla/tensorflow.ts";

interface Loaded {
  policy: Policy;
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
    this.#add(null, BASE_POLICY);
  }

  loadAdapter(name: string, adapter: Adapter): void {
    if (this.#loaded.has(name))
      throw new Error(`Adapter ${name} is loaded already.`);
    const policy = tidy(() =>
      this.#model.policy(
        adapter,
        adapter.layers.map((layer) => tf.tensor1d(layer)),
      ),
    );
    this.#add(name, policy);
  }

  async unloadAdapter(name: string): Promise<void> {
    const { policy, calls, batcher } = this.#find(name);
    this.#loaded.delete(name);
    await Promise.allSettled(calls);
    batcher.dispose();
    dispose(policy);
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
    return this.#using(adapter, async ({ policy }) => {
      const model = this.#model;
      const scores: TokenScores[] = sequences.map(() => ({
        logprobs: new Float32Array(),
        entropies: new Float32Array(),
      }));
      for (const tree of packSequences(
        sequences,
        model.options.plan.microBatchTokens,
      )) {
        scoreTree(model, policy, tree, temperature).forEach((member, i) => {
          scores[at(tree.members, i).index] = member;
        });
        await setImmediate();
      }
      return scores;
    });
  }

  startTraining(
    adapter: Adapter,
    optimizer: OptimizerState | undefined,
  ): number {
    const training = new Training(this.#model, adapter, optimizer);
    this.#trainings.set(++this.#trainingsStarted, { training });
    return this.#trainingsStarted;
  }

  beginBackward(
    id: number,
    sequences: Sequence[],
    temperature: number,
  ): ReturnType<Backward["next"]> {
    const entry = this.#training(id);
    entry.backward?.return();
    entry.backward = entry.training.backward(sequences, temperature);
    return entry.backward.next();
  }

  /** Null gives the pass up. */
  continueBackward(
    id: number,
    gradients: ArrayLike<number>[] | null,
  ): ReturnType<Backward["next"]> {
    const { backward } = this.#training(id);
    if (!backward) throw new Error("No backward pass has begun.");
    return gradients ? backward.next(gradients) : backward.return();
  }

  update(
    id: number,
    settings: AdamWSettings,
  ): { gradNorm: number; applied: boolean } {
    return this.#training(id).training.update(settings);
  }

  gradient(id: number): Float32Array[] {
    return this.#training(id).training.gradient();
  }

  adapter(id: number): Adapter {
    return this.#training(id).training.adapter();
  }

  optimizerState(id: number): OptimizerState {
    return this.#training(id).training.optimizerState();
  }

  endTraining(id: number): void {
    const { training, backward } = this.#training(id);
    this.#trainings.delete(id);
    backward?.return();
    training.dispose();
  }

  #add(name: string | null, policy: Policy): void {
    const batcher = new Batcher(this.#model, policy);
    this.#loaded.set(name, { policy, batcher, calls: new Set() });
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
