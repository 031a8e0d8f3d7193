import { closeSync, openSync, readSync } from "node:fs";

/** Up to `length` bytes of a file, from `offset`. */
export function readRange(
  file: string,
  offset: number,
  length: number,
): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  const descriptor = openSync(file, "r");
  try {
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, offset));
  } finally {
    closeSync(descriptor);
  }
}
