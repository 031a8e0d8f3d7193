/** Reads one of a run's logs from its start, also while it is being written. */

import { join } from "node:path";
import { isMapping } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { readRange } from "../store/range.ts";
import { hasCode } from "./durable.ts";
import { type Log, type LogLines, logName } from "./logs.ts";

const CHUNK_BYTES = 2 ** 18;
const MAX_LINE_BYTES = 2 ** 26;

/** A log that is not there is empty, and a line counts once it has its end. */
export class LogReader<Name extends Log> {
  readonly #file: string;
  /** Lines that have been read and not yet parsed, the last one first. */
  #waiting: string[] = [];
  #offset = 0;
  #lineNumber = 1;
  #next: LogLines[Name] | null = null;

  constructor(run: string, log: Name) {
    this.#file = join(run, logName(log));
  }

  /** The next line, or null if there is none for now. */
  peek(): LogLines[Name] | null {
    while (this.#next === null) {
      if (this.#waiting.length === 0) this.#waiting = this.#read().reverse();
      const text = this.#waiting.at(-1)?.trim();
      if (text === undefined) break;
      if (text !== "") this.#next = this.#parse(text);
      this.#waiting.pop();
      this.#lineNumber++;
    }
    return this.#next;
  }

  *[Symbol.iterator](): Generator<LogLines[Name]> {
    for (let line = this.peek(); line; line = this.peek()) {
      this.skip();
      yield line;
    }
  }

  /** Takes lines up to the first that is not `wanted`. */
  take(wanted: (line: LogLines[Name]) => boolean): LogLines[Name][] {
    const lines: LogLines[Name][] = [];
    for (let line = this.peek(); line && wanted(line); line = this.peek()) {
      lines.push(line);
      this.skip();
    }
    return lines;
  }

  /** Passes the line that `peek` gave. */
  skip(): void {
    this.#next = null;
  }

  #read(): string[] {
    for (let size = CHUNK_BYTES; size <= MAX_LINE_BYTES; size *= 4) {
      const bytes = this.#bytes(size);
      const end = bytes.lastIndexOf("\n");
      if (end >= 0) {
        this.#offset += end + 1;
        return bytes.toString("utf8", 0, end).split("\n");
      }
      if (bytes.length < size) return [];
    }
    throw this.#damaged(`it is longer than ${MAX_LINE_BYTES / 2 ** 20} MiB`);
  }

  #bytes(size: number): Buffer {
    try {
      return readRange(this.#file, this.#offset, size);
    } catch (error) {
      if (hasCode(error, "ENOENT")) return Buffer.alloc(0);
      throw error;
    }
  }

  #parse(text: string): LogLines[Name] {
    let line: unknown;
    try {
      line = JSON.parse(text);
    } catch {
      throw this.#damaged("it is not JSON");
    }
    if (!isMapping(line) || !Number.isInteger(line.step)) {
      throw this.#damaged("it has no step");
    }
    return line as unknown as LogLines[Name];
  }

  #damaged(cause: string): InputError {
    return new InputError(
      `${this.#file}, line ${this.#lineNumber} is damaged: ${cause}. Mend or remove that line.`,
    );
  }
}
