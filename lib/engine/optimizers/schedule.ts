/** Learning-rate schedules, as transformers defines them. */

export interface Schedule {
  learningRate: number;
  schedule: keyof typeof FALLS;
  warmupUpdates: number;
  warmupShare: number;
}

/** The share of the rate that is left, by the progress since the warm-up. */
const FALLS = {
  constant: (): number => 1,
  linear: (progress: number): number => 1 - progress,
  cosine: (progress: number): number => (1 + Math.cos(Math.PI * progress)) / 2,
};

/** `update` counts from 0, so the first update of a warm-up has a rate of 0. */
export function rateShareAt(
  { schedule, warmupUpdates, warmupShare }: Schedule,
  update: number,
  totalUpdates: number,
): number {
  const warmup = warmupUpdates || Math.ceil(totalUpdates * warmupShare);
  if (update < warmup) return update / warmup;
  const progress = (update - warmup) / Math.max(1, totalUpdates - warmup);
  return FALLS[schedule](Math.min(1, progress));
}
