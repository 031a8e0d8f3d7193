/** A diagnosis and its findings, as lines for a terminal. */

import type { Diagnosis, Finding } from "../../lib/diagnosis/findings.ts";
import { LABEL_WIDTH, labelled } from "./output.ts";

const LABELS = { critical: "Critical", warning: "Warning", note: "Note" };

/** Lines are wrapped only for a terminal, so that a log can be searched. */
export function findingLines(
  { code, severity, problem, evidence, changes, since, until }: Finding,
  { columns }: { columns?: number } = process.stdout,
): string[] {
  const entry = (label: string, text: string): string[] =>
    wrapped(text, Math.max(40, (columns || Infinity) - LABEL_WIDTH)).map(
      (line, index) => labelled(index === 0 ? label : "", line),
    );
  if (until !== null) {
    return entry("Cleared", `${code}, from step ${since} to step ${until}`);
  }
  return [
    ...entry(LABELS[severity], `${problem} [${code}]`),
    ...entry("", evidence),
    ...changes.flatMap(({ advice }, index) =>
      entry(index === 0 ? "  try" : "  or", advice),
    ),
  ];
}

export function diagnosisLines({ step, findings }: Diagnosis): string[] {
  if (step === 0) return [];
  if (findings.length === 0) return [labelled("Diagnosis", "no problem found")];
  return ["", ...findings.flatMap((finding) => findingLines(finding)), ""];
}

function wrapped(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length === 0 || longer.length > width) lines.push(word);
    else lines[lines.length - 1] = longer;
  }
  return lines;
}
