/** Programs have static shapes, so sizes are rounded up to a few buckets. */

/** The most rows of logits that learning holds at once: 25 MB for 49,152 tokens. */
export const LOGIT_ROWS = 128;

/** Products are at full speed by this many rows. The GPU's is not measured. */
export const AMPLE_ROWS = { cpu: 512, gpu: 4096 };

/** On a GPU, attention takes this many queries of a tree, or keys of a cache, at once. */
export const ATTENTION_BLOCK = 256;

const growing = (smallest: number, growth: number) => (size: number) =>
  bucket(size, smallest, growth);

/**
 * Our kernels skip padding. On a GPU, reading the weights outlasts the work on
 * padding rows, and each shape takes seconds to compile.
 */
export const DECODING_BUCKETS = {
  native: { rows: growing(16, 4), context: growing(512, 4), cache: fineCache },
  plain: { rows: growing(8, 2), context: growing(64, 2), cache: fineCache },
  gpu: {
    rows: growing(16, 4),
    context: growing(ATTENTION_BLOCK, 2),
    cache: growing(2048, 4),
  },
};

function fineCache(tokens: number): number {
  return fineBucket(tokens, 2048);
}

/** A micro-batch's rows, with its padding. Padding takes memory, and a size compiling. */
export function paddedRows(rows: number, allNative = false): number {
  return fineBucket(rows, allNative ? 128 : 256);
}

/** The least of smallest, smallest × growth, smallest × growth²... that holds `size`. */
export function bucket(size: number, smallest: number, growth = 2): number {
  let result = smallest;
  while (result < size) result *= growth;
  return result;
}

/** A multiple of `unit`; beyond eight units, one of four sizes in each doubling. */
function fineBucket(size: number, unit: number): number {
  const step = bucket(size / 8, unit);
  return Math.ceil(size / step) * step;
}
