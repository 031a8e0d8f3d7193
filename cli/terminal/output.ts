/** Results, on standard output. */

import { isAbsolute, relative } from "node:path";
import type {
  SampleRecord,
  ShowcaseAnswer,
} from "../../lib/telemetry/metrics.ts";
import { excerpt, inert } from "./text.ts";

export const LABEL_WIDTH = 10;

export function print(lines: string[]): void {
  process.stdout.write(`${inert(lines.join("\n"))}\n`);
}

export function printJson(value: unknown): void {
  print([JSON.stringify(value)]);
}

/** From the working directory, if it lies below it. */
export function shortPath(path: string): string {
  const below = isAbsolute(path) ? relative(process.cwd(), path) : path;
  return below === "" || below.startsWith("..") ? path : below;
}

export function labelled(label: string, text: string): string {
  return label.padEnd(LABEL_WIDTH) + text;
}

/** A prompt, and each labelled reply to it with its verdict. */
export function exampleLines(
  { prompt, gold }: SampleRecord,
  replies: Record<string, SampleRecord | null>,
): string[] {
  const lines = [
    line(
      "Prompt",
      prompt,
      gold === null ? "" : `  [gold ${excerpt(gold, 20)}]`,
    ),
  ];
  for (const [label, sample] of Object.entries(replies)) {
    if (sample) lines.push(line(`  ${label}`, sample.reply, verdict(sample)));
  }
  return lines;
}

export function showcaseLines(answer: ShowcaseAnswer): string[] {
  const note = answer.reply === null ? "[could not be sampled]" : "";
  return [
    line("Prompt", answer.prompt, ""),
    line("  reply", answer.reply ?? "", note),
  ];
}

function line(label: string, text: string, note: string): string {
  const width = Math.max(40, (process.stdout.columns || 100) - LABEL_WIDTH);
  return labelled(label, excerpt(text, width - note.length) + note);
}

function verdict({ correct, finished, error }: SampleRecord): string {
  if (error !== undefined) return "  [reward failed]";
  if (correct) return "  [right]";
  return finished ? "  [wrong]" : "  [cut off]";
}
