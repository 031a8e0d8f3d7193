/** A part of `npm run bench`: what it is given, and what it reports. */

import type { Python } from "./python.ts";

export interface Setting {
  /** Null if the peers are left out. */
  python: Python | null;
  /** Take a peer's figures from its last run of the same work. */
  reusePeer: boolean;
  /** Search again for TRL's fastest settings. */
  trials: boolean;
  gsm8kFile: string;
  /** FLOP/s of the fastest large matrix product that either side reaches. */
  bestProduct: number;
}

/** A ratio, and the bound that it is held to. */
export type Target = { name: string; ratio: number } & (
  | { least: number }
  | { most: number }
);

export interface Result {
  /** The measurements, as Markdown that reads in a terminal. */
  text: string;
  figures: unknown;
  targets: Target[];
}

export type Part = (setting: Setting) => Promise<Result>;

export function isMet(target: Target): boolean {
  return "least" in target
    ? target.ratio >= target.least
    : target.ratio <= target.most;
}
