/** Lets locks, health checks and Ctrl-C be served during a long pass over rows. */

import { setImmediate } from "node:timers/promises";
import type { OnProgress } from "../progress.ts";

const TURN_MS = 50;
/** A pass that ends sooner is not worth a line of progress. */
const QUIET_MS = 1000;

export interface Following {
  signal?: AbortSignal;
  onProgress?: OnProgress;
}

/** Use it as `if (pace.due) await pace.rest()`: an await for every row is slow. */
export class Pace {
  readonly #task: string;
  readonly #following: Following;
  readonly #started = performance.now();
  #rested = this.#started;

  constructor(task: string, following: Following) {
    this.#task = task;
    this.#following = following;
  }

  get due(): boolean {
    return performance.now() - this.#rested > TURN_MS;
  }

  async rest(count?: { done: number; total: number }): Promise<void> {
    const { signal, onProgress } = this.#following;
    if (this.#rested - this.#started > QUIET_MS) {
      onProgress?.({
        task: this.#task,
        ...(count && { ...count, unit: "prompts" }),
      });
    }
    await setImmediate();
    signal?.throwIfAborted();
    this.#rested = performance.now();
  }
}

export async function forEachRow<Item>(
  rows: Iterable<Item> & { length: number },
  pace: Pace,
  visit: (row: Item, index: number) => void,
): Promise<void> {
  let done = 0;
  for (const row of rows) {
    visit(row, done++);
    if (pace.due) await pace.rest({ done, total: rows.length });
  }
}
