/** The parts of a report that take all its runs together. */

import type { Finding } from "../../lib/diagnosis/findings.ts";
import { counted } from "../../lib/figures.ts";
import { differingOptions } from "../../lib/job/compare.ts";
import { excerpt } from "../terminal/text.ts";
import type { Block } from "./blocks.ts";
import { FIGURES, figureOf } from "./figures.ts";
import type { RunData } from "./run-data.ts";

const SEVERITIES = { critical: "Critical", warning: "Warning", note: "Note" };

export function results(runs: RunData[]): Block[] {
  const rows = FIGURES.flatMap((figure) => {
    const { label, show = String } = figure;
    const values = runs.map((run) => figureOf(run, figure));
    if (values.every((value) => value === null)) return [];
    const shown = values.map((value) =>
      typeof value === "number" ? show(value) : (value ?? ""),
    );
    return [[label, ...shown]];
  });
  return byRun("Results", "Figure", runs, rows);
}

export function differences(runs: RunData[]): Block[] {
  const rows = differingOptions(runs.map(({ job }) => job)).map(
    ([path, values]) => [path, ...values.map((one) => excerpt(one ?? "", 120))],
  );
  return rows.length > 0
    ? byRun("Options that differ", "Option", runs, rows)
    : [];
}

export function diagnoses(runs: RunData[]): Block[] {
  const blocks = runs.flatMap(
    ({ name, diagnosis: { step, findings } }): Block[] => {
      const text =
        step === 0
          ? "It has taken no step of GRPO."
          : `No problem was found in ${counted(step, "step")}.`;
      const found: Block[] =
        findings.length > 0
          ? findings.flatMap(finding)
          : [{ type: "paragraph", text }];
      return runs.length > 1
        ? [{ type: "heading", level: 3, text: name }, ...found]
        : found;
    },
  );
  return [{ type: "heading", level: 2, text: "Diagnosis" }, ...blocks];
}

function finding(found: Finding): Block[] {
  const { code, severity, problem, evidence, changes, since, until } = found;
  if (until !== null) {
    const text = `${problem} (${code}, from step ${since} to step ${until})`;
    return [{ type: "paragraph", lead: "Cleared:", text }];
  }
  const lead = `${SEVERITIES[severity]}: ${problem}`;
  return [
    {
      type: "paragraph",
      lead,
      text: `${evidence} (${code}, since step ${since})`,
    },
    { type: "list", items: changes.map(({ advice }) => advice) },
  ];
}

function byRun(
  title: string,
  corner: string,
  runs: RunData[],
  rows: string[][],
): Block[] {
  const head = [corner, ...runs.map(({ name }) => name)];
  return [
    { type: "heading", level: 2, text: title },
    { type: "table", head, rows, numeric: false },
  ];
}
