/** JSON text to values, with every digit of its numbers. */

import { isSafeNumber, parse } from "lossless-json";
import { InputError, messageOf } from "../../errors.ts";
import { MAX_NESTING, rowTooDeep } from "../limits.ts";
import { nestsDeeperThan, printable } from "../values.ts";

/** A double holds any number of up to 15 digits with a small exponent. */
const DOUBTFUL_NUMBER = /[:,[]\s*-?(?:[\d.]{16}|[\d.]+[eE])/;

/** `advice` follows the cause of a syntax error. */
export function parseJson(
  text: string,
  place: string,
  advice: string,
): unknown {
  let value: unknown;
  try {
    value = quickly(text) ?? parse(standardJson(text), null, exactNumber);
  } catch (error) {
    if (error instanceof RangeError) throw rowTooDeep(place);
    const cause = printable(messageOf(error).slice(0, 200));
    throw new InputError(`${place}: not valid JSON (${cause}). ${advice}`);
  }
  if (nestsDeeperThan(MAX_NESTING, value)) throw rowTooDeep(place);
  return value;
}

/** By the native parser, which is several times faster, where it loses nothing. */
function quickly(text: string): unknown {
  if (DOUBTFUL_NUMBER.test(text)) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    // It keeps the last of two equal keys in silence.
    return keysIn(value) === text.match(/"\s*:/g)?.length ? value : undefined;
  } catch {
    return undefined;
  }
}

function keysIn(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  const items = Object.values(value);
  const own = Array.isArray(value) ? 0 : items.length;
  return items.reduce((count, item) => count + keysIn(item), own);
}

/** Python writes a missing value as a bare NaN. Infinity is kept, as text. */
function standardJson(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  let inString = false;
  return text.replace(/\\.|"|NaN|-?Infinity/g, (token) => {
    if (token === '"') inString = !inString;
    if (inString || !/NaN|Infinity/.test(token)) return token;
    return token === "NaN" ? "null" : `"${token}"`;
  });
}

/** A number stays text where a double would lose one of its digits. */
function exactNumber(digits: string): number | string {
  return isSafeNumber(digits) ? Number(digits) : digits;
}
