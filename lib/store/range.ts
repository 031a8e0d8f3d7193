import { withFile } from "../runs/log-file.ts";

/** Up to `length` bytes of a file, from `offset`. */
export function readRange(
  file: string,
  offset: number,
  length: number,
): Buffer {
  return withFile(file, ({ read }) => read(offset, length));
}
