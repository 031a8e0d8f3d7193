/** Follows a run's log for those who watch it, passing over damaged lines. */

import { setImmediate } from "node:timers/promises";
import type { OpenFile } from "../open-file.ts";
import { bytesBefore, linesFrom, parseObject, withLog } from "./log-file.ts";

export class LogTail<Line extends { step: number }> {
  readonly #file: string;
  /** Where the last line that was read ends, and what lay just before. */
  #end = 0;
  #mark: Buffer = Buffer.alloc(0);

  constructor(file: string) {
    this.#file = file;
  }

  /**
   * Some lines, or none at the end. Null once the log has been wound back past
   * what was read. Other work gets a turn before each chunk.
   */
  async next(): Promise<Line[] | null> {
    for (;;) {
      await setImmediate();
      const texts = withLog(this.#file, (log) => this.#readOn(log));
      if (!texts) return null;
      const lines = texts
        .map(parseObject)
        .filter((line) => Number.isInteger(line?.step));
      if (lines.length > 0 || texts.length === 0) return lines as Line[];
    }
  }

  #readOn(log: OpenFile): string[] | null {
    if (!bytesBefore(log, this.#end).equals(this.#mark)) return null;
    const lines = linesFrom(log, this.#end);
    this.#end = lines.at(-1)?.end ?? this.#end;
    this.#mark = bytesBefore(log, this.#end);
    return lines.map(({ text }) => text);
  }
}
