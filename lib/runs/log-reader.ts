/** Reads one of a run's logs from its start, also while it is being written. */

import { join } from "node:path";
import { InputError } from "../errors.ts";
import { type LogLine, linesFrom, parseObject, withLog } from "./log-file.ts";
import { type Log, type LogLines, logName } from "./logs.ts";

/** A log that is not there is empty. A damaged line is an error that names it. */
export class LogReader<Name extends Log> {
  readonly #file: string;
  /** Lines that have been read and not yet parsed, the last one first. */
  #waiting: LogLine[] = [];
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
      const text = this.#waiting.at(-1)?.text.trim();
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

  #read(): LogLine[] {
    const lines = withLog(this.#file, (log) => linesFrom(log, this.#offset));
    this.#offset = lines.at(-1)?.end ?? this.#offset;
    return lines;
  }

  #parse(text: string): LogLines[Name] {
    const line = parseObject(text);
    if (!line) throw this.#damaged("it is not JSON");
    if (!Number.isInteger(line.step)) throw this.#damaged("it has no step");
    return line as unknown as LogLines[Name];
  }

  #damaged(cause: string): InputError {
    return new InputError(
      `${this.#file}, line ${this.#lineNumber} is damaged: ${cause}. Mend or remove that line.`,
    );
  }
}
