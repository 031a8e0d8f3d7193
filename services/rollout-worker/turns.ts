/**
 * Gathers the turns of a batch's episodes into calls to the engine.
 *
 * In step, a call waits until every episode that is left has asked, and lists them
 * in a fixed order. So however long each environment takes, the engine is given
 * the same calls, and gives the same bits. Otherwise a turn goes at once, and
 * joins whatever the engine is running.
 */

import { randomUUID } from "node:crypto";
import { at } from "../../lib/arrays.ts";
import type { Sample, SampleRequest } from "../../lib/engine/engine.ts";
import type { Sampling } from "./replies.ts";

/** One episode's place. Its turns share a session, and so the engine's cache. */
export interface Seat {
  /** Never settles if the engine fails, which `onFailure` is told of. */
  sample(request: SampleRequest): Promise<Sample>;
  leave(): void;
}

interface Turn {
  place: number;
  request: SampleRequest;
  resolve(sample: Sample): void;
}

export class Turns {
  readonly #loaded: Sampling;
  readonly #inStep: boolean;
  readonly #onFailure: (error: unknown) => void;
  /** Sessions, by place. */
  readonly #sessions = new Map<number, string>();
  readonly #seated = new Set<number>();
  #waiting: Turn[] = [];
  #places = 0;

  constructor(
    loaded: Sampling,
    inStep: boolean,
    onFailure: (error: unknown) => void,
  ) {
    this.#loaded = loaded;
    this.#inStep = inStep;
    this.#onFailure = onFailure;
  }

  /** All seats are taken before the first turn. */
  seat(): Seat {
    const place = this.#places++;
    const session = randomUUID();
    this.#sessions.set(place, session);
    this.#seated.add(place);
    return {
      sample: (asked) =>
        new Promise((resolve) => {
          if (!this.#seated.has(place)) return;
          const request = { ...asked, session };
          this.#waiting.push({ place, request, resolve });
          this.#send();
        }),
      leave: (): void => {
        this.#seated.delete(place);
        this.#send();
      },
    };
  }

  /** Frees the cache of any episode that is left, and samples nothing more. */
  close(): void {
    this.#seated.clear();
    this.#waiting = [];
    this.#send();
  }

  #send(): void {
    if (this.#inStep && this.#waiting.length < this.#seated.size) return;
    const turns = this.#waiting.splice(0).sort((a, b) => a.place - b.place);
    const left = [...this.#sessions].filter(([p]) => !this.#seated.has(p));
    for (const [place] of left) this.#sessions.delete(place);
    const sessions = left.map(([, session]) => session);
    this.#sample(turns, sessions).catch(this.#onFailure);
  }

  async #sample(turns: Turn[], ended: string[]): Promise<void> {
    const { model, adapter } = this.#loaded;
    if (ended.length > 0) await model.engine.release(adapter, ended);
    if (turns.length === 0) return;
    const requests = turns.map(({ request }) => request);
    const samples = await model.engine.sample(adapter, requests);
    for (const [i, { resolve }] of turns.entries()) {
      resolve(at(at(samples, i), 0));
    }
  }
}
