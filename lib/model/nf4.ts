/**
 * NF4 with double quantisation, as QLoRA and bitsandbytes define it. A matrix is
 * read row by row in blocks of 64, and the blocks in groups of 256:
 *
 *   weight = levels[code] × (steps[block's step] × groups[block's group] + offset)
 */

import { at, range } from "../arrays.ts";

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

/** Finds the code of a share from -1 to 1. */
interface Search {
  /** The largest share that each code stands for. */
  bounds: Float32Array;
  /** Where the search starts for each thin slice of shares. Mostly it ends there. */
  starts: Uint8Array;
}

const SLICES = 1024;

function searchOf(
  table: Float32Array,
  adjust = (bound: number): number => bound,
): Search {
  const bounds = table.map((low, i) => adjust((low + (table[i + 1] ?? 2)) / 2));
  const starts = Uint8Array.from(range(2 * SLICES + 2), (slice) =>
    bounds.findIndex((bound) => bound >= (slice - 1) / SLICES - 1),
  );
  return { bounds, starts };
}

const NEAREST_LEVEL = searchOf(LEVELS);
/** On a CPU, bitsandbytes rounds a share to 16 bits first, which moves the bounds. */
const NEAREST_STEP = searchOf(
  STEPS,
  (bound) => (Math.floor((bound + 1) * 32767.5) + 0.5) / 32767.5 - 1,
);

export function quantizeNf4(values: Float32Array, shape: number[]): Nf4 {
  const { codes, largest } = encode(values, BLOCK, NEAREST_LEVEL);
  const offset = Math.fround(largest.reduce((a, b) => a + b) / largest.length);
  const centred = largest.map((scale) => scale - offset);
  const second = encode(centred, GROUP, NEAREST_STEP);
  return {
    shape,
    blocks: joinBlocks(paired(codes), second.codes),
    levels: LEVELS,
    steps: STEPS,
    offset,
    groups: second.largest,
  };
}

/** The weights from `start` up to `end`, rounded as the engine rounds them. */
export function dequantizeNf4(
  { blocks, levels, steps, offset, groups }: Nf4,
  start: number,
  end: number,
): Float32Array {
  const values = new Float32Array(end - start);
  const group = groups.length * BLOCK_BYTES === blocks.length ? 1 : GROUP;
  for (let i = start; i < end; ) {
    const block = Math.floor(i / BLOCK);
    const first = block * BLOCK_BYTES;
    const step = at(steps, at(blocks, first + BLOCK / 2));
    const scale = Math.fround(
      Math.fround(step * at(groups, Math.floor(block / group))) + offset,
    );
    for (let j = i % BLOCK; j < BLOCK && i < end; j++, i++) {
      const pair = blocks[first + (j >> 1)] as number;
      const code = j & 1 ? pair & 15 : pair >> 4;
      values[i - start] = (levels[code] as number) * scale;
    }
  }
  return values;
}

function paired(codes: Uint8Array): Uint8Array {
  const pairs = new Uint8Array(codes.length / 2);
  for (let i = 0; i < pairs.length; i++) {
    pairs[i] = ((codes[2 * i] as number) << 4) | (codes[2 * i + 1] as number);
  }
  return pairs;
}

/** Each value's code, as a share of the largest magnitude in its run of `size`. */
function encode(
  values: Float32Array,
  size: number,
  { bounds, starts }: Search,
): { codes: Uint8Array; largest: Float32Array } {
  const largest = new Float32Array(Math.ceil(values.length / size));
  const codes = new Uint8Array(largest.length * size);
  // Magnitudes are in the order of their bits, and integers compare faster.
  const bits = new Int32Array(values.buffer, values.byteOffset, values.length);
  const largestBits = new Int32Array(largest.buffer);
  for (let run = 0; run < largest.length; run++) {
    const end = Math.min(values.length, (run + 1) * size);
    let top = 0;
    for (let i = run * size; i < end; i++) {
      top = Math.max(top, (bits[i] as number) & 0x7fffffff);
    }
    largestBits[run] = top;
    const inverse = Math.fround(1 / Math.max(largest[run] as number, 1e-38));
    for (let i = run * size; i < end; i++) {
      const share = Math.fround((values[i] as number) * inverse);
      let code = starts[((share + 1) * SLICES) | 0] as number;
      while (share > (bounds[code] as number)) code++;
      codes[i] = code;
    }
  }
  return { codes, largest };
}
