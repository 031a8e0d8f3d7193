/**
 * Bytes to text, however an editor saved them: UTF-8 or UTF-16, with or without a
 * byte order mark, and with any line ending. Bytes that are neither are an error,
 * never a replacement character.
 */

import { closeSync, openSync, readSync } from "node:fs";
import { TextDecoder } from "node:util";
import { InputError, messageOf } from "../errors.ts";

/** Without a mark, UTF-16 shows in the zero byte of a first, ASCII character. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  return "utf-8";
}

/** Decodes a file chunk by chunk, and makes each line ending a line feed. */
export class TextStream {
  readonly #name: string;
  #decoder: TextDecoder | undefined;
  #line = 1;
  #afterReturn = false;

  /** `name` stands for the file in messages. */
  constructor(name: string) {
    this.#name = name;
  }

  push(chunk: Uint8Array): string {
    const raw = this.#decode(chunk);
    if (raw === "") return raw;
    const splitPair = this.#afterReturn && raw.startsWith("\n");
    this.#afterReturn = raw.endsWith("\r");
    const text = raw.slice(splitPair ? 1 : 0).replace(/\r\n?/g, "\n");
    this.#line += lineFeedsIn(text);
    return text;
  }

  end(): void {
    try {
      this.#decoder?.decode();
    } catch {
      throw this.#notText("");
    }
  }

  #decode(chunk: Uint8Array): string {
    this.#decoder ??= new TextDecoder(encodingOf(chunk), { fatal: true });
    try {
      const text = this.#decoder.decode(chunk, { stream: true });
      if (!text.includes("\0")) return text;
    } catch {
      // A fatal decoder's only error is the one reported below.
    }
    const lossy = new TextDecoder(this.#decoder.encoding).decode(chunk);
    // The chunk may begin in the middle of a sound character.
    const [before = ""] = lossy.replace(/^\uFFFD+/, "").split(/\0|\uFFFD/, 1);
    const zero = lossy.includes("\0") ? " It has a zero byte." : "";
    throw this.#notText(before.replace(/\r\n?/g, "\n"), zero);
  }

  #notText(before: string, detail = ""): InputError {
    return new InputError(
      `${this.#name}, line ${this.#line + lineFeedsIn(before)}: this is not UTF-8 or UTF-16 text.${detail} Save the file as UTF-8.`,
    );
  }
}

export function lineFeedsIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) {
    count++;
  }
  return count;
}

/** A whole small file. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const stream = new TextStream(name);
  const text = stream.push(bytes);
  stream.end();
  // Files that were joined end to end have marks in the middle.
  return text.replace(/^\uFEFF/gm, "");
}

/**
 * Reads no further than `maxBytes`, so a pipe or a wrong file cannot flood it.
 * `advice` follows the refusal of a larger one.
 */
export function readTextFile(
  path: string,
  maxBytes: number,
  advice = "",
): string {
  const bytes = Buffer.allocUnsafe(maxBytes + 1);
  let size = 0;
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    for (let read = 1; read > 0 && size < bytes.length; size += read) {
      read = readSync(file, bytes, size, bytes.length - size, null);
    }
  } catch (error) {
    throw unreadable(path, error);
  } finally {
    if (file !== undefined) closeSync(file);
  }
  if (size <= maxBytes) return decodeText(bytes.subarray(0, size), path);
  const limit =
    maxBytes < 2 ** 20
      ? `${maxBytes / 2 ** 10} KiB`
      : `${maxBytes / 2 ** 20} MiB`;
  throw new InputError(`${path} is over the limit of ${limit}.${advice}`);
}

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "there is no such file",
  EISDIR: "it is a folder, not a file",
  EACCES: "you do not have permission to read it",
  Z_BUF_ERROR: "its gzip stream is cut short. Copy or download it again",
  Z_DATA_ERROR: "its gzip stream is damaged. Copy or download it again",
};

/** The cause of an error from opening or reading a file, in the user's words. */
export function whyUnreadable(error: unknown): string {
  const { code = "" } = error as NodeJS.ErrnoException;
  return REASONS[code] ?? messageOf(error);
}

export function unreadable(path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  const why = whyUnreadable(error);
  const isFromWindows = why === REASONS.ENOENT && path.includes("\\");
  const hint = isFromWindows ? " Write / between folders, not \\." : "";
  return new InputError(`Cannot read ${path}: ${why}.${hint}`);
}
