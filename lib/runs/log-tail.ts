/** Reads a run's log onwards from where it last stopped, a little at a time. */

import { open } from "node:fs/promises";
import { hasCode } from "./durable.ts";

/** Other work gets a turn between reads, so this bounds how long it waits. */
const READ_BYTES = 2 ** 18;

export class LogTail<Line extends { step: number }> {
  readonly #file: string;
  /** The last line that was read, and where it ends. */
  #last: Buffer = Buffer.alloc(0);
  #end = 0;

  constructor(file: string) {
    this.#file = file;
  }

  /**
   * Some whole lines, less any that are damaged, or none at the end. Null once the
   * log has been wound back past what was read.
   */
  async next(): Promise<Line[] | null> {
    for (let length = READ_BYTES; ; ) {
      const known = this.#last.length;
      const read = await this.#read(this.#end - known, known + length);
      if (!read.subarray(0, known).equals(this.#last)) return null;
      const bytes = read.subarray(known, read.lastIndexOf("\n") + 1);
      if (bytes.length === 0) {
        if (read.length < known + length) return [];
        length *= 4;
        continue;
      }
      const lastStart = bytes.subarray(0, -1).lastIndexOf("\n") + 1;
      this.#last = Buffer.from(bytes.subarray(lastStart));
      this.#end += bytes.length;
      const lines = bytes.toString().split("\n").flatMap<Line>(parsed);
      if (lines.length > 0) return lines;
    }
  }

  /** A log that is missing is empty. */
  async #read(position: number, length: number): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(length);
    try {
      const file = await open(this.#file);
      const reading = file.read(buffer, 0, length, position);
      const { bytesRead } = await reading.finally(() => file.close());
      return buffer.subarray(0, bytesRead);
    } catch (error) {
      if (hasCode(error, "ENOENT")) return Buffer.alloc(0);
      throw error;
    }
  }
}

function parsed<Line>(text: string): Line[] {
  if (!text.startsWith("{")) return [];
  try {
    const line = JSON.parse(text);
    return Number.isInteger(line.step) ? [line] : [];
  } catch {
    return [];
  }
}
