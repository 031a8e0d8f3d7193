/** Looks at the plain values that a YAML or JSON file gave, and words them. */

import { messageOf } from "../errors.ts";

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether lists and mappings nest more than `levels` deep, or for ever. */
export function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return (
    levels === 0 ||
    Object.values(value).some((item) => nestsDeeperThan(levels - 1, item))
  );
}

/** A value for a message: short, and with no character that a terminal obeys. */
export function show(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (isMapping(value)) return "a mapping";
  if (typeof value !== "string") return String(value);
  const short = value.length > 60 ? `${value.slice(0, 60)}…` : value;
  return printable(JSON.stringify(short));
}

/** The first few of `values`, each as `show` gives it. */
export function showAll(values: unknown[], between = ", "): string {
  const shown = values.slice(0, 20).map(show);
  return values.length > 20 ? `${shown.join(", ")}, …` : shown.join(between);
}

/** `text` with its control and invisible characters spelled out. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cf}\u00a0]/gu,
    (character) =>
      `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Why a library refused a file. Where it only tripped, that is `otherwise`. */
export function causeOf(error: unknown, otherwise: string): string {
  const message = messageOf(error);
  const tripped =
    error instanceof TypeError ||
    error instanceof RangeError ||
    message.includes("[object Object]");
  return tripped ? otherwise : printable(message.slice(0, 200));
}
