/**
 * The versions of one job that are in the engine. A chat keeps the version that it
 * began with to its end, however far training moves on meanwhile.
 */

import { InputError } from "../errors.ts";
import type { Adapter, AdapterShape } from "../model/adapter.ts";
import { readPeftAdapter } from "../model/peft.ts";
import { Slots } from "../slots.ts";
import type { JobModel } from "./job-model.ts";
import type { ChatOrder, LiveQuestion, LiveVersion } from "./protocol.ts";
import { type Saved, SavedWeights } from "./saved.ts";

export interface Policy {
  /** In the engine. Null, as `step` is, for the base model. */
  name: string | null;
  step: number | null;
}

type AskLive = <Answer>(question: LiveQuestion) => Promise<Answer>;

const BASE: Policy = { name: null, step: null };
/** A learner may remove a version's files while they are being read. */
const TRIES = 3;

export class Policies {
  readonly #model: JobModel;
  readonly #ask: AskLive;
  readonly #saved: SavedWeights;
  /** How many chats use each. */
  readonly #users = new Map<string, number>();
  readonly #turn = new Slots(1);

  constructor(model: JobModel, ask: AskLive) {
    this.#model = model;
    this.#ask = ask;
    this.#saved = new SavedWeights(model.run);
  }

  acquire(variant: ChatOrder["variant"]): Promise<Policy> {
    return this.#turn.use(async () => {
      const policy = await this.#find(variant, TRIES);
      this.#count(policy, 1);
      return policy;
    });
  }

  /** It stays loaded until another version needs the room. */
  release(policy: Policy): void {
    this.#count(policy, -1);
  }

  #count({ name }: Policy, change: number): void {
    if (name) this.#users.set(name, (this.#users.get(name) ?? 0) + change);
  }

  async #find(variant: ChatOrder["variant"], tries: number): Promise<Policy> {
    if (variant === "base") return BASE;
    try {
      if (variant === "best") return await this.#fromDisk(this.#saved.best());
      const loaded = [...this.#users.keys()];
      const live = await this.#ask<LiveVersion | null>({
        type: "newest",
        loaded,
      });
      if (live) return await this.#fromLearner(live);
      const saved = this.#saved.latest();
      return saved ? await this.#fromDisk(saved) : BASE;
    } catch (error) {
      if (!(error instanceof InputError) || tries === 1) throw error;
      return this.#find(variant, tries - 1);
    }
  }

  async #fromLearner({ name, step, weights }: LiveVersion): Promise<Policy> {
    if (weights === null) return BASE;
    if (weights) {
      const whole = "folder" in weights;
      await this.#load(name, whole ? weights : await this.#adapter(weights));
    }
    return { name, step };
  }

  async #adapter(shape: AdapterShape): Promise<Adapter> {
    const layers: Float32Array[] = [];
    for (let index = 0; index < this.#model.architecture.layers; index++) {
      const text = await this.#ask<string>({ type: "layer", index });
      const { buffer } = new Uint8Array(Buffer.from(text, "base64"));
      layers.push(new Float32Array(buffer));
    }
    return { ...shape, layers };
  }

  async #fromDisk({ folder, step }: Saved): Promise<Policy> {
    const { job, architecture } = this.#model;
    // `final/` is replaced when a run is given more steps.
    const name = `${folder}@${step}`;
    if (!this.#users.has(name)) {
      const adapter = job.lora && readPeftAdapter(folder, architecture);
      await this.#load(name, adapter ?? { folder });
    }
    return { name, step };
  }

  async #load(name: string, from: Adapter | { folder: string }): Promise<void> {
    const { engine } = this.#model;
    for (const [other, users] of this.#users) {
      if (users > 0) continue;
      this.#users.delete(other);
      await engine.unloadAdapter(other);
    }
    await ("layers" in from
      ? engine.loadAdapter(name, from)
      : engine.loadWeights(name, from));
  }
}
