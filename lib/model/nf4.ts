/**
 * NF4 with double quantisation, as QLoRA and bitsandbytes define it. A matrix is
 * read row by row in blocks of 64, and the blocks in groups of 256:
 *
 *   weight = levels[code] × (steps[block's step] × groups[block's group] + offset)
 */

import { range } from "../arrays.ts";

export const BLOCK = 64;
export const GROUP = 256;
const BLOCK_BYTES = BLOCK / 2 + 1;

export interface Nf4 {
  shape: number[];
  /** For each block: its codes, the earlier of two in the high bits, then its step. */
  blocks: Uint8Array;
  levels: Float32Array;
  steps: Float32Array;
  offset: number;
  /** Without double quantisation there is one for each block. */
  groups: Float32Array;
}

/** Quantiles of the normal distribution, scaled to ±1, with an exact 0. */
const LEVELS = Float32Array.of(
  ...[-1, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453],
  ...[-0.28444138169288635, -0.18477343022823334, -0.09105003625154495, 0],
  ...[0.07958029955625534, 0.16093020141124725, 0.24611230194568634],
  ...[0.33791524171829224, 0.44070982933044434, 0.5626170039176941],
  ...[0.7229568362236023, 1],
);

/** The dynamic 8-bit type: each decade down to 1e-7 has half the values of the last. */
const STEPS = Float32Array.from(
  range(7)
    .flatMap((decade) =>
      range(2 ** decade).map(
        (i) => 10 ** (decade - 6) * (0.1 + (0.9 * (i + 0.5)) / 2 ** decade),
      ),
    )
    .flatMap((size) => [size, -size])
    .concat(0, 1),
).sort();

/** In memory, with double quantisation. */
export function nf4Bytes(weights: number): number {
  const blocks = Math.ceil(weights / BLOCK);
  const scales = LEVELS.length + STEPS.length + 1 + Math.ceil(blocks / GROUP);
  return blocks * BLOCK_BYTES + 4 * scales;
}

/** Puts each block's step after its codes. Without `steps`, all are 0. */
export function joinBlocks(codes: Uint8Array, steps?: Uint8Array): Uint8Array {
  const half = BLOCK / 2;
  const blocks = new Uint8Array(Math.ceil(codes.length / half) * BLOCK_BYTES);
  for (let block = 0; block * half < codes.length; block++) {
    const start = block * BLOCK_BYTES;
    blocks.set(codes.subarray(block * half, (block + 1) * half), start);
    blocks[start + half] = steps?.[block] ?? 0;
  }
  return blocks;
}

export function quantizeNf4(values: Float32Array, shape: number[]): Nf4 {
  const { codes, largest } = encode(values, BLOCK, nearestLevel);
  const offset = Math.fround(largest.reduce((a, b) => a + b) / largest.length);
  const centred = largest.map((scale) => scale - offset);
  const second = encode(centred, GROUP, nearestStep);
  const pairs = new Uint8Array(Math.ceil(codes.length / 2));
  for (let i = 0; i < pairs.length; i++) {
    pairs[i] = ((codes[2 * i] as number) << 4) | (codes[2 * i + 1] ?? 0);
  }
  return {
    shape,
    blocks: joinBlocks(pairs, second.codes),
    levels: LEVELS,
    steps: STEPS,
    offset,
    groups: second.largest,
  };
}

/** Each value's code, as a share of the largest magnitude among `size` values. */
function encode(
  values: Float32Array,
  size: number,
  nearest: (share: number) => number,
): { codes: Uint8Array; largest: Float32Array } {
  const codes = new Uint8Array(values.length);
  const largest = new Float32Array(Math.ceil(values.length / size));
  for (let block = 0; block < largest.length; block++) {
    const end = Math.min(values.length, (block + 1) * size);
    let top = 0;
    for (let i = block * size; i < end; i++) {
      top = Math.max(top, Math.abs(values[i] as number));
    }
    largest[block] = top;
    const inverse = Math.fround(1 / Math.max(top, 1e-38));
    for (let i = block * size; i < end; i++) {
      codes[i] = nearest(Math.fround((values[i] as number) * inverse));
    }
  }
  return { codes, largest };
}

const CELLS = 4096;

/** Finds the nearest entry of a sorted table, and of two the lower. */
function nearestIn(table: Float32Array): (share: number) => number {
  const bounds = table.map((low, i) => (low + (table[i + 1] ?? Infinity)) / 2);
  // Where the search starts for each thin slice of [-1, 1]. Mostly it ends there.
  const starts = Uint8Array.from(range(2 * CELLS + 2), (cell) =>
    bounds.findIndex((bound) => bound >= (cell - 1) / CELLS - 1),
  );
  return (share) => {
    let code = starts[((share + 1) * CELLS) | 0] as number;
    while (share > (bounds[code] as number)) code++;
    return code;
  };
}

const nearestLevel = nearestIn(LEVELS);
const exactStep = nearestIn(STEPS);

/** On a CPU, bitsandbytes first rounds the share to 16 bits. */
function nearestStep(share: number): number {
  const cell = Math.round(Math.fround(Math.fround(share + 1) * 32767.5));
  return exactStep(cell / 32767.5 - 1);
}
