/** The seeded draws that the recipes' generators are written with. */

import { at } from "../lib/arrays.ts";
import { deriveSeed, randomStream } from "../lib/random.ts";

export interface Draws {
  /** Uniform on `least` to `most`, both included. */
  integer(least: number, most: number): number;
  oneOf<Item>(items: readonly Item[]): Item;
  chance(probability: number): boolean;
}

/** Each `purpose` has a stream of its own, so splits differ under one seed. */
export function drawsFor(seed: number, ...purpose: string[]): Draws {
  const random = randomStream(deriveSeed(seed, ...purpose));
  const below = (count: number): number => Math.floor(random() * count);
  return {
    integer: (least, most) => least + below(most - least + 1),
    oneOf: (items) => at(items, below(items.length)),
    chance: (probability) => random() < probability,
  };
}
