/** A log as columns of numbers, in which NaN stands for a value that a line lacks. */

import { eachScalar } from "../../lib/runs/scalars.ts";

/** A reward may name new parts without end. */
export const MAX_COLUMNS = 500;

export class LogTable {
  readonly #columns = new Map<string, number[]>();
  rows = 0;
  /** Some names came after the last column. */
  overflowed = false;

  get names(): string[] {
    return [...this.#columns.keys()];
  }

  add(line: object): void {
    eachScalar(line, (name, value) => {
      let column = this.#columns.get(name);
      if (!column && this.#columns.size < MAX_COLUMNS) {
        column = [];
        this.#columns.set(name, column);
      }
      if (column) padded(column, this.rows).push(value);
      else this.overflowed = true;
    });
    this.rows++;
  }

  /** A value for each row. */
  column(name: string): readonly number[] {
    return padded(this.#columns.get(name) ?? [], this.rows);
  }

  /** Only those that are there. */
  values(name: string): number[] {
    return this.column(name).filter(Number.isFinite);
  }
}

function padded(column: number[], length: number): number[] {
  while (column.length < length) column.push(NaN);
  return column;
}
