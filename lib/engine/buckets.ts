/** Programs have static shapes, so sizes are rounded up to a few buckets. */

/** The most rows of logits that learning holds at once: 25 MB for 49,152 tokens. */
export const LOGIT_ROWS = 128;

/** A micro-batch's rows, with its padding. */
export function paddedRows(rows: number): number {
  return fineBucket(rows, 256);
}

/** The least of smallest, smallest × growth, smallest × growth²... that holds `size`. */
export function bucket(size: number, smallest: number, growth = 2): number {
  let result = smallest;
  while (result < size) result *= growth;
  return result;
}

/** A multiple of `unit`; beyond eight units, one of four sizes in each doubling. */
export function fineBucket(size: number, unit: number): number {
  const step = bucket(size / 8, unit);
  return Math.ceil(size / step) * step;
}
