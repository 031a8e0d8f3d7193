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
  intake?: Intake;
  memory?: Record<string, Trend>;
}

interface Section {
  text: string;
  met: boolean;
}

export function judge({ machine, scaling, intake, memory }: Report): Section {
  const sections = [
    scaling && scalingSection(scaling),
    intake && intakeSection(intake),
    memory && memorySection(memory),
  ].flatMap((section) => section ?? []);
  const texts = sections.map(
    ({ text, met }) => `${text}: ${met ? "met" : "MISSED"}.`,
  );
  return {
    text: [machine, ...texts].join("\n\n"),
    met: sections.every(({ met }) => met),
  };
}

function scalingSection(rows: Scaling[]): Section {
  const cell = (rate: number, ideal: number): string =>
    `${rate.toFixed(1)} (${((100 * rate) / ideal).toFixed(1)}%)`;
  const figures = table([
    [
      "Workers",
      "Ideal",
      `Staleness limit ${MAX_STALENESS}`,
      "Staleness limit 0",
    ],
    ...rows.map(({ workers, ideal, asynchronous, synchronous }) => [
      String(workers),
      String(ideal),
      cell(asynchronous, ideal),
      cell(synchronous, ideal),
    ]),
  ]);
  return {
    text: [
      `Groups a second, at ${GROUP_MS} ms a group and ${GROUPS_A_STEP} groups a step, with ${REPLIES} replies of ${SCALING_TOKENS} tokens:`,
      figures,
      `Target ${100 * TARGET_SHARE}% of ideal or more, with limit ${MAX_STALENESS}`,
    ].join("\n\n"),
    met: rows.every(
      ({ asynchronous, ideal }) => asynchronous >= TARGET_SHARE * ideal,
    ),
  };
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
