/** One token from its logits, with the three things that "log-prob" can mean. */

import { logSoftmax } from "./model.ts";

export interface Filters {
  temperature: number;
  topP: number;
  /** Off at 0 or below. */
  topK: number;
  minP: number;
  repetitionPenalty: number;
}

/** Each is over the whole vocabulary. */
export interface Distributions {
  logits: number[];
  raw: number[];
  /** After the penalty and the temperature. */
  tempered: number[];
  /** After the filters too: what was sampled from. */
  processed: number[];
}

export function ranked(values: number[]): number[] {
  return [...values.keys()].sort((a, b) => values[b] - values[a]);
}

export function draw(
  logits: Float32Array,
  seen: Set<number>,
  { temperature, topP, topK, minP, repetitionPenalty: penalty }: Filters,
  random: () => number,
): { id: number; distributions: Distributions } {
  const tempered = logSoftmax(
    Array.from(logits, (x, id) => {
      const penalised = x > 0 ? x / penalty : x * penalty;
      return (seen.has(id) ? penalised : x) / (temperature || 1);
    }),
  );
  const order = ranked(tempered);
  const least = tempered[order[0]] + Math.log(minP);
  const candidates = order.filter(
    (id, place) => tempered[id] >= least && (topK <= 0 || place < topK),
  );
  const shares = logSoftmax(candidates.map((id) => tempered[id]));
  const kept = tempered.map(() => -Infinity);
  let mass = 0;
  for (const [place, id] of candidates.entries()) {
    if (topP === 1 || mass < topP) kept[id] = tempered[id];
    mass += Math.exp(shares[place]);
  }
  const processed = logSoftmax(kept);
  let left = temperature === 0 ? 0 : random();
  const id = order.find((id) => {
    left -= Math.exp(processed[id]);
    return left < 0;
  });
  return {
    id: id ?? order[0],
    distributions: {
      logits: Array.from(logits),
      raw: logSoftmax(logits),
      tempered,
      processed,
    },
  };
}
