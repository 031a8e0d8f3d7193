/** Reads parts of a file through one descriptor, since the file may be replaced. */

import { closeSync, fstatSync, openSync, readSync } from "node:fs";

export interface OpenFile {
  size: number;
  /** Up to `length` bytes. */
  read(offset: number, length: number): Buffer;
}

export function withFile<T>(file: string, use: (open: OpenFile) => T): T {
  const descriptor = openSync(file, "r");
  const read = (offset: number, length: number): Buffer => {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, offset));
  };
  try {
    return use({ size: fstatSync(descriptor).size, read });
  } finally {
    closeSync(descriptor);
  }
}

export function readRange(
  file: string,
  offset: number,
  length: number,
): Buffer {
  return withFile(file, ({ read }) => read(offset, length));
}
