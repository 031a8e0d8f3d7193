/** What a file in `targets/` gives the fuzzer. */

import type { Dice } from "./dice.ts";

/** A folder's files, by their paths within it. */
export type Files = Record<string, string | Uint8Array>;

export interface Target {
  /** Valid inputs. A case is one of them with one of its files changed. */
  seeds(): Files[] | Promise<Files[]>;
  /** Reads a case. It may return, or throw a `CohortError` that is clear. */
  run(folder: string): unknown;
  /** The files worth changing. By default, all. */
  only?: RegExp;
  /** Text that means something to the parser, to be spliced in. */
  words?: string[];
  /** Changes that know the format, used for half of the cases. */
  mutate?(bytes: Buffer, dice: Dice, path: string): string | Uint8Array;
  /** Other errors that are the parser's way to refuse. */
  refuses?(error: unknown): boolean;
  /** In `npm test`. The default is 200. */
  quickCases?: number;
}

export function defineTarget(target: Target): Target {
  return target;
}
