/** Numbers and times, as people read them. */

import type { JobView } from "../lib/api/schemas.ts";

export type Format = (value: number | null | undefined) => string;

const NONE = "–";

function formatOf(format: (value: number) => string): Format {
  return (value) =>
    value === null || value === undefined
      ? NONE
      : format(value).replace(/^-/, "−");
}

export const count: Format = formatOf((value) => value.toLocaleString("en-US"));

export const number: Format = formatOf((value) => {
  const size = Math.abs(value);
  if (size !== 0 && (size < 0.001 || size >= 1e7)) {
    return Number(value.toPrecision(2)).toExponential().replace("+", "");
  }
  return size >= 1000
    ? count(Math.round(value))
    : String(Number(value.toPrecision(3)));
});

export const signed: Format = formatOf(
  (value) => (value > 0 ? "+" : "") + number(value),
);

export const percent: Format = formatOf((value) => `${number(100 * value)}%`);

export const bytes: Format = formatOf((value) => {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, value)) / 3));
  return `${number(value / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
});

export const duration: Format = formatOf((seconds) => {
  if (seconds < 90) return `${number(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  const hours = seconds / 3600;
  return hours < 48 ? `${hours.toFixed(1)} h` : `${(hours / 24).toFixed(1)} d`;
});

export function ago(time: string): string {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 90 ? "just now" : `${duration(seconds)} ago`;
}

export function nameOf({ id, name }: Pick<JobView, "id" | "name">): string {
  return name ?? id.slice(0, 12);
}

export function mean(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length > 0 ? known.reduce((a, b) => a + b) / known.length : null;
}
