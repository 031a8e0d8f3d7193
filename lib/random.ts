/**
 * Seeded randomness. Every stream is named by its purpose and place, so no draw
 * depends on what ran before it or on which process makes it.
 */

import { createHash } from "node:crypto";
import { at } from "./arrays.ts";

/** A 48-bit seed for the stream that `path` names under `seed`. */
export function deriveSeed(seed: number, ...path: (string | number)[]): number {
  return createHash("sha256")
    .update(JSON.stringify([seed, ...path]))
    .digest()
    .readUIntLE(0, 6);
}

/** Uniform draws from [0, 1), by the sfc32 generator. */
export function randomStream(seed: number): () => number {
  const state = createHash("sha256").update(String(seed)).digest();
  let a = state.readInt32LE(0);
  let b = state.readInt32LE(4);
  let c = state.readInt32LE(8);
  let counter = state.readInt32LE(12);
  return () => {
    const result = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  };
}

export function shuffled<T>(items: Iterable<T>, seed: number): T[] {
  const random = randomStream(seed);
  const result = [...items];
  for (let i = result.length - 1; i > 0; i--) {
    const j = Math.floor(random() * (i + 1));
    [result[i], result[j]] = [at(result, j), at(result, i)];
  }
  return result;
}
