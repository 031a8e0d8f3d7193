/** Data that waits on the disk, so that its size does not show in memory. */

import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  openSync,
  readSync,
  unlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { at } from "../arrays.ts";
import { isSystemError, OutageError } from "../errors.ts";

/** Bytes that can be read in any order. */
export interface Bytes {
  readonly size: number;
  /** Shorter than asked for at the end. */
  read(start: number, end: number): Buffer;
}

export function fileBytes(descriptor: number, size: number): Bytes {
  return {
    size,
    read(start, end): Buffer {
      const length = Math.max(0, Math.min(end, size) - start);
      const bytes = Buffer.allocUnsafe(length);
      return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
    },
  };
}

const unreachable = new FinalizationRegistry<number>(closeSync);

/** Has no name, so it goes with this object, or with a process that is killed. */
export class ScratchFile implements Bytes {
  size = 0;
  readonly #descriptor: number;

  constructor() {
    const file = join(tmpdir(), `cohort-rows-${randomUUID()}`);
    this.#descriptor = writing(() => openSync(file, "wx+", 0o600));
    unreachable.register(this, this.#descriptor);
    unlinkSync(file);
  }

  append(bytes: Uint8Array): void {
    writing(() => appendFileSync(this.#descriptor, bytes));
    this.size += bytes.length;
  }

  read(start: number, end: number): Buffer {
    return fileBytes(this.#descriptor, this.size).read(start, end);
  }
}

function writing<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new OutageError(
      `Cannot keep the rows in ${tmpdir()} (${error.code}). Set TMPDIR to a folder with room for them.`,
    );
  }
}

/** A set under this size never touches the disk. */
const HELD_BYTES = 2 ** 23;
const AHEAD_BYTES = 2 ** 16;

/** A list of texts, of which only the last few are in memory. */
export class Spool {
  /** Where each text starts, and where the next one will. */
  readonly #starts = [0];
  #held = Buffer.allocUnsafe(2 ** 12);
  #file: ScratchFile | undefined;
  /** The part of the file that was read last. */
  #window: { from: number; bytes: Buffer } = {
    from: 0,
    bytes: Buffer.alloc(0),
  };

  get length(): number {
    return this.#starts.length - 1;
  }

  get bytes(): number {
    return at(this.#starts, this.length);
  }

  get #written(): number {
    return this.#file?.size ?? 0;
  }

  push(text: string): void {
    if (this.bytes - this.#written > HELD_BYTES) {
      this.#file ??= new ScratchFile();
      this.#file.append(this.#held.subarray(0, this.bytes - this.#written));
    }
    const used = this.bytes - this.#written;
    // A UTF-16 unit takes at most three bytes.
    const needed = used + 3 * text.length;
    if (needed > this.#held.length) {
      this.#held = Buffer.concat([this.#held], 2 * needed);
    }
    this.#starts.push(this.bytes + this.#held.write(text, used));
  }

  at(index: number): string {
    const [start, end] = [at(this.#starts, index), at(this.#starts, index + 1)];
    if (!this.#file || start >= this.#written) {
      return this.#held.toString(
        "utf8",
        start - this.#written,
        end - this.#written,
      );
    }
    const { from, bytes } = this.#window;
    if (start < from || end > from + bytes.length) {
      // Only a pass in order gains from reading ahead.
      const ahead =
        start >= from && start <= from + bytes.length ? AHEAD_BYTES : 0;
      this.#window = {
        from: start,
        bytes: this.#file.read(start, end + ahead),
      };
    }
    const offset = start - this.#window.from;
    return this.#window.bytes.toString("utf8", offset, offset + end - start);
  }
}
