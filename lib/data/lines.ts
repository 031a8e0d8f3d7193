/**
 * Bytes to lines of text, however an editor saved them: UTF-8 or UTF-16, with or
 * without a byte order mark, and with any line ending. Bytes that are neither
 * are an error, never a replacement character.
 */

import { TextDecoder } from "node:util";
import { InputError, messageOf } from "../errors.ts";

const MAX_LINE_LENGTH = 2 ** 24;
const LINE_FEED = 0x0a;

export interface Line {
  text: string;
  /** Such as "problems.jsonl, line 40". */
  place: string;
}

/** Without a mark, UTF-16 shows in the zero byte of a first, ASCII character. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  return "utf-8";
}

export class LineSplitter {
  readonly #name: string;
  #decoder: TextDecoder | undefined;
  #line = 1;
  #pending = "";
  #afterReturn = false;

  /** `name` stands for the file in messages. */
  constructor(name: string) {
    this.#name = name;
  }

  /** The lines that `chunk` completes. */
  *push(chunk: Uint8Array): Generator<Line> {
    this.#decoder ??= new TextDecoder(encodingOf(chunk), { fatal: true });
    // A line at a time, so that a bad byte is blamed on its own line.
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(LINE_FEED, start) + 1 || chunk.length;
      yield* this.#split(this.#decode(chunk.subarray(start, end)));
      start = end;
    }
  }

  /** The last line, which is empty if the file ends with a line ending. */
  end(): Line {
    this.#decode(undefined);
    return this.#take();
  }

  get #place(): string {
    return `${this.#name}, line ${this.#line}`;
  }

  #decode(bytes: Uint8Array | undefined): string {
    try {
      const text = this.#decoder?.decode(bytes, { stream: !!bytes }) ?? "";
      if (!text.includes("\0")) return text;
    } catch {
      // A fatal decoder's only error is the one reported below.
    }
    throw new InputError(
      `${this.#place}: this is not UTF-8 or UTF-16 text. Save the file as UTF-8.`,
    );
  }

  *#split(text: string): Generator<Line> {
    if (text === "") return;
    const splitPair = this.#afterReturn && text.startsWith("\n");
    this.#afterReturn = text.endsWith("\r");
    const pieces = text.slice(splitPair ? 1 : 0).split(/\r\n?|\n/);
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) yield this.#take();
      this.#pending += piece;
      if (this.#pending.length > MAX_LINE_LENGTH) {
        throw new InputError(
          `${this.#place}: the line is over the limit of ${MAX_LINE_LENGTH.toLocaleString("en")} characters.`,
        );
      }
    }
  }

  #take(): Line {
    // Files that were joined end to end have marks in the middle.
    const text = this.#pending.replace(/^\uFEFF/, "");
    const line = { text, place: this.#place };
    this.#pending = "";
    this.#line++;
    return line;
  }
}

/** A whole small file, with each line ending made a line feed. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const splitter = new LineSplitter(name);
  const lines = [...splitter.push(bytes), splitter.end()];
  return lines.map(({ text }) => text).join("\n");
}

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "there is no such file",
  EISDIR: "it is a folder, not a file",
  EACCES: "you do not have permission to read it",
};

/** The user's version of an error from opening or reading `path`. */
export function unreadable(path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ""];
  return new InputError(`Cannot read ${path}: ${reason ?? messageOf(error)}.`);
}
