/** The most data that one source may hold. */

import { InputError } from "../errors.ts";

export const MAX_ROWS = 10_000_000;
/** Of a file, packed or unpacked, and of a source's rows as JSON. */
export const MAX_BYTES = 2 ** 32;
/** In characters. */
export const MAX_ROW_LENGTH = 2 ** 24;
export const MAX_NESTING = 64;

export function tooManyRows(place: string): InputError {
  return new InputError(
    `${place}: there are more rows than the limit of ${MAX_ROWS.toLocaleString("en")}. Take a part with the source's limit.`,
  );
}

export function tooManyBytes(place: string): InputError {
  return new InputError(
    `${place}: the data is over the limit of ${MAX_BYTES / 2 ** 30} GiB. Train on a part of it.`,
  );
}

export function rowTooLong(place: string, advice = ""): InputError {
  return new InputError(
    `${place}: the row is over the limit of ${MAX_ROW_LENGTH.toLocaleString("en")} characters.${advice}`,
  );
}

export function rowTooDeep(place: string): InputError {
  return new InputError(
    `${place}: the row nests deeper than the limit of ${MAX_NESTING} levels.`,
  );
}
