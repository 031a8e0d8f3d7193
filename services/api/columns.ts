/**
 * The numbers of a log as columns in memory. A log is parsed once, and after that
 * only its new lines are, unless a resume has wound it back.
 */

import { setImmediate as nextTurn } from "node:timers/promises";
import { isMapping } from "../../lib/data/values.ts";
import { cursorAt, linesFrom, type OpenLog, withLog } from "./log-file.ts";

/** A reward may name new parts without end. */
const MAX_COLUMNS = 256;
/** Counts by free text, which make no curve. */
const NOT_CURVES = ["rewardReasons"];
/** About eight runs of 100,000 steps. */
const CACHE_BYTES = 2 ** 28;

export class Columns {
  rows = 0;
  /** By a number's path in its line. NaN stands for none, and 1 for true. */
  readonly byPath = new Map<string, Float32Array>();
  #capacity = 256;
  #offset = 0;
  #cursor = "";

  get bytes(): number {
    return this.byPath.size * this.#capacity * Float32Array.BYTES_PER_ELEMENT;
  }

  /** Takes in the next chunk of the log. False if there was none. */
  advance(log: OpenLog): boolean {
    if (this.#offset > 0 && cursorAt(this.#offset, log) !== this.#cursor) {
      this.byPath.clear();
      this.rows = 0;
      this.#offset = 0;
    }
    const before = this.#offset;
    for (const { text, end } of linesFrom(log, before)) {
      this.#add(text);
      this.#offset = end;
    }
    this.#cursor = cursorAt(this.#offset, log);
    return this.#offset > before;
  }

  #add(text: string): void {
    let line: unknown;
    try {
      line = JSON.parse(text);
    } catch {
      return;
    }
    if (!isMapping(line) || !Number.isInteger(line.step)) return;
    if (this.rows === this.#capacity) this.#grow();
    this.#put(line, "");
    this.rows++;
  }

  #put(values: Record<string, unknown>, prefix: string): void {
    for (const key in values) {
      const value = values[key];
      if (typeof value === "number" || typeof value === "boolean") {
        const column = this.#column(prefix + key);
        if (column) column[this.rows] = Number(value);
      } else if (isMapping(value) && !NOT_CURVES.includes(prefix + key)) {
        this.#put(value, `${prefix}${key}.`);
      }
    }
  }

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

/** Keeps the logs that were read last. */
export class ColumnCache {
  readonly #byFile = new Map<string, Columns>();

  /** Requests for one log share the work, and others get a turn between chunks. */
  async read(file: string): Promise<Columns> {
    const columns = this.#byFile.get(file) ?? new Columns();
    this.#byFile.delete(file);
    this.#byFile.set(file, columns);
    while (withLog(file, (log) => columns.advance(log))) await nextTurn();

    let bytes = 0;
    for (const [name, kept] of [...this.#byFile].reverse()) {
      bytes += kept.bytes;
      const fits = kept.rows > 0 && (kept === columns || bytes <= CACHE_BYTES);
      if (!fits) this.#byFile.delete(name);
    }
    return columns;
  }
}
