/** The gradient of every weight, in float32. Each backward pass adds to it in place. */

import { arrangeWeights, type BaseWeights } from "./base-weights.ts";
import type { Cell } from "./executor.ts";
import type { Model } from "./model.ts";
import type { Tensor } from "./xla/tensorflow.ts";

export class WeightGradient {
  /** A tied head's total is the embedding's. */
  readonly totals: BaseWeights<Cell, Cell>;
  readonly #model: Model;
  readonly #cells = new Map<string, { cell: Cell; dispose(): void }>();

  constructor(model: Model) {
    const { architecture, executor } = model.options;
    this.#model = model;
    try {
      this.totals = arrangeWeights(architecture, ({ name, shape }) => {
        const made = executor.cell({ element: "f32", shape });
        this.#cells.set(name, made);
        return made.cell;
      });
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** By the weight's name in a checkpoint. */
  cell(name: string): Cell {
    const made = this.#cells.get(name);
    if (!made) throw new Error(`The model has no weight ${name}.`);
    return made.cell;
  }

  /** Shares the total's memory, so dispose of it before the next backward pass. */
  read(name: string): Tensor {
    return this.#model.options.executor.read(this.cell(name));
  }

  clear(): void {
    for (const { cell } of this.#cells.values()) this.#model.run.clear(cell);
  }

  dispose(): void {
    for (const made of this.#cells.values()) made.dispose();
    this.#cells.clear();
  }
}
