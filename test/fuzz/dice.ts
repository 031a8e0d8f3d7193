import { deriveSeed, randomStream } from "../../lib/random.ts";

export interface Dice {
  /** From 0 to `bound` - 1, or 0 if there is no such number. */
  below(bound: number): number;
  pick<T>(choices: readonly T[]): T;
}

export function diceFor(seed: number): Dice {
  const random = randomStream(deriveSeed(seed, "fuzz"));
  const below = (bound: number) => Math.floor(random() * Math.max(bound, 0));
  return { below, pick: (choices) => choices[below(choices.length)] };
}
