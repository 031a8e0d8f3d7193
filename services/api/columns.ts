/**
 * The numbers of a log as columns in memory. A log is parsed once, and after that
 * only its new lines are, unless a resume has wound it back.
 */

import { LogTail } from "../../lib/runs/log-tail.ts";
import { eachScalar } from "../../lib/runs/scalars.ts";
import { Slots } from "../../lib/slots.ts";

/** A reward may name new parts without end. */
const MAX_COLUMNS = 256;
/** Enough for a comparison of eight runs of 100,000 steps. */
const CACHE_BYTES = 320 * 2 ** 20;

export class Columns {
  rows = 0;
  /** By a number's path in its line. NaN stands for none, and 1 for true. */
  readonly byPath = new Map<string, Float32Array>();
  #capacity = 256;

  get bytes(): number {
    return this.byPath.size * this.#capacity * Float32Array.BYTES_PER_ELEMENT;
  }

  add(line: Record<string, unknown>): void {
    if (this.rows === this.#capacity) this.#grow();
    eachScalar(line, this.#put, ".");
    this.rows++;
  }

  readonly #put = (path: string, value: number): void => {
    const column = this.#column(path);
    if (column) column[this.rows] = value;
  };

  #column(path: string): Float32Array | undefined {
    const known = this.byPath.get(path);
    if (known || this.byPath.size === MAX_COLUMNS) return known;
    const column = new Float32Array(this.#capacity).fill(Number.NaN);
    this.byPath.set(path, column);
    return column;
  }

  #grow(): void {
    this.#capacity *= 2;
    for (const [path, column] of this.byPath) {
      const longer = new Float32Array(this.#capacity).fill(Number.NaN);
      longer.set(column);
      this.byPath.set(path, longer);
    }
  }
}

class FollowedLog {
  columns = new Columns();
  readonly #file: string;
  #tail: LogTail<{ step: number }>;
  readonly #turn = new Slots(1);

  constructor(file: string) {
    this.#file = file;
    this.#tail = new LogTail(file);
  }

  /** Requests take turns, so that no line is added twice. */
  catchUp(): Promise<Columns> {
    return this.#turn.use(() => this.#readOn());
  }

  async #readOn(): Promise<Columns> {
    for (;;) {
      const lines = await this.#tail.next();
      if (lines?.length === 0) return this.columns;
      for (const line of lines ?? []) this.columns.add(line);
      if (lines) continue;
      this.columns = new Columns();
      this.#tail = new LogTail(this.#file);
    }
  }
}

/** Keeps the logs that were read last. */
export class ColumnCache {
  readonly #byFile = new Map<string, FollowedLog>();

  async read(file: string): Promise<Columns> {
    const log = this.#byFile.get(file) ?? new FollowedLog(file);
    this.#byFile.delete(file);
    this.#byFile.set(file, log);
    const columns = await log.catchUp();
    if (columns.rows === 0) this.#byFile.delete(file);

    let bytes = 0;
    for (const [name, kept] of [...this.#byFile].reverse()) {
      bytes += kept.columns.bytes;
      if (bytes > CACHE_BYTES && kept !== log) this.#byFile.delete(name);
    }
    return columns;
  }
}
