/** The cluster benchmark's results, its targets, and their layout as Markdown. */

import { table } from "../report.ts";
import { GROUPS_A_STEP, REPLIES } from "./cluster.ts";
import { LIVE_ALLOWANCE, RESIDENT_ALLOWANCE, type Trend } from "./flatness.ts";
import { MEMORY_GROUPS, MEMORY_TOKENS } from "./memory.ts";
import {
  GROUP_MS,
  INTAKE_TOKENS,
  type Intake,
  MAX_STALENESS,
  SCALING_TOKENS,
  type Scaling,
} from "./speed.ts";

const TARGET_SHARE = 0.9;
const TARGET_GROUPS_A_SECOND = 500;

/** A part that was not run is absent. */
export interface Report {
  version: 1;
  machine: string;
  scaling?: Scaling[];
  /** It has no target, since the number of cores decides it. */
  processes?: Scaling[];
  intake?: Intake;
  memory?: Record<string, Trend>;
}

interface Section {
  text: string;
  met: boolean;
}

export function judge(report: Report): Section {
  const { machine, scaling, processes, intake, memory } = report;
  const sections = [
    scaling && scalingSection(scaling),
    intake && intakeSection(intake),
    memory && memorySection(memory),
  ].flatMap((section) => section ?? []);
  const texts = sections.map(
    ({ text, met }) => `${text}: ${met ? "met" : "MISSED"}.`,
  );
  if (processes) {
    texts.push(
      "Scaling with a process for each worker:",
      scalingTable(processes),
    );
  }
  return {
    text: [machine, ...texts].join("\n\n"),
    met: sections.every(({ met }) => met),
  };
}

function scalingSection(rows: Scaling[]): Section {
  return {
    text: [
      `Workers in one process, at ${GROUP_MS} ms a group, ${GROUPS_A_STEP} groups a step, ${REPLIES} replies of ${SCALING_TOKENS} tokens and a staleness limit of ${MAX_STALENESS}:`,
      scalingTable(rows),
      `Target ${100 * TARGET_SHARE}% of ideal or more`,
    ].join("\n\n"),
    met: rows.every(
      ({ groupsPerSecond, ideal }) => groupsPerSecond >= TARGET_SHARE * ideal,
    ),
  };
}

function scalingTable(rows: Scaling[]): string {
  return table([
    ["Workers", "Groups a second", "Of ideal"],
    ...rows.map(({ workers, ideal, groupsPerSecond }) => [
      String(workers),
      groupsPerSecond.toFixed(1),
      `${((100 * groupsPerSecond) / ideal).toFixed(1)}%`,
    ]),
  ]);
}

function intakeSection({ groupsPerSecond, cpuMs }: Intake): Section {
  const costs = Object.entries(cpuMs).map(
    ([name, ms]) => `${name} ${ms.toFixed(2)} ms`,
  );
  return {
    text: [
      `Intake: ${groupsPerSecond.toFixed(0)} groups a second, of ${REPLIES} replies of ${INTAKE_TOKENS} tokens.`,
      `Processor time for a group: ${costs.join(", ")}.`,
      `Target ${TARGET_GROUPS_A_SECOND} or more`,
    ].join("\n"),
    met: groupsPerSecond >= TARGET_GROUPS_A_SECOND,
  };
}

function memorySection(trends: Record<string, Trend>): Section {
  const mebibytes = (bytes: number): string => (bytes / 2 ** 20).toFixed(1);
  const figures = table([
    [
      "",
      "Live, early",
      "Live, late",
      "Resident, early",
      "Resident, late",
      "Flat",
    ],
    ...Object.entries(trends).map(([name, { early, late, flat }]) => [
      name,
      ...[early.live, late.live, early.resident, late.resident].map(mebibytes),
      flat ? "yes" : "NO",
    ]),
  ]);
  return {
    text: [
      `MiB in the second and the last fifth of ${MEMORY_GROUPS.toLocaleString("en")} groups, of ${REPLIES} replies of ${MEMORY_TOKENS} tokens:`,
      figures,
      `Target growth of at most ${mebibytes(LIVE_ALLOWANCE)} MiB live and ${100 * RESIDENT_ALLOWANCE}% resident`,
    ].join("\n\n"),
    met: Object.values(trends).every(({ flat }) => flat),
  };
}
