/** Cuts a soak into fifths. The first warms up, and the last must be like the second. */

import { at, range, sum } from "../../lib/arrays.ts";
import type { Target } from "../part.ts";
import type { Reading } from "./probe.ts";
import type { ProbedRun } from "./probed.ts";
import { grouped, megabytes, type Result, tableOf } from "./result.ts";

type Soak = Pick<ProbedRun, "readings" | "steps" | "otherCpuShare">;

interface Fifth {
  steps: string;
  /** Medians. */
  resident: Record<Reading["role"], number>;
  /** The least of the main process, which is near what a collection leaves. */
  heapBytes: number;
  stepSeconds: number;
  /** Of all processes, with evaluations and checkpoints. */
  cpuSeconds: number;
  programs: number;
  /** The fewest alive. */
  tensors: number;
}

/** Allocators keep and return freed pages at their own pace. */
const MOST_MEMORY = 1.05;
/** Little of it waits for a collection, so a smaller leak can be told. */
const MOST_ENGINE_MEMORY = 1.02;
const MOST_TIME = 1.15;
/** A rare shape may first come late. */
const MOST_PROGRAMS = 1.1;
/** With more of the machine taken by others, wall time says nothing of the run. */
const QUIET_SHARE = 0.1;

export function judgeSoak(soak: Soak): Result {
  const fifths = range(5).map((index) => fifthOf(soak, index));
  const milliseconds = (value: number): string =>
    `${(1000 * value).toFixed(1)} ms`;
  const figures = tableOf(fifths, [
    ["Steps", ({ steps }) => steps],
    ["Resident: main process", ({ resident }) => megabytes(resident.main)],
    ["Its least heap", ({ heapBytes }) => megabytes(heapBytes)],
    ["Resident: engine", ({ resident }) => megabytes(resident.engine)],
    ["Resident: reward", ({ resident }) => megabytes(resident.reward)],
    ["Median step", ({ stepSeconds }) => milliseconds(stepSeconds)],
    ["Processor time a step", ({ cpuSeconds }) => milliseconds(cpuSeconds)],
    ["Programs compiled so far", ({ programs }) => grouped(programs)],
    ["Tensors alive", ({ tensors }) => grouped(tensors)],
  ]);

  const flat = (
    name: string,
    of: (fifth: Fifth) => number,
    most: number,
  ): Target => ({
    name: `${name}: the last fifth over the second`,
    ratio: of(at(fifths, 4)) / of(at(fifths, 1)),
    most,
  });
  const quiet = soak.otherCpuShare <= QUIET_SHARE;
  const noise = `Other programs took ${Math.round(100 * soak.otherCpuShare)}% of the CPU${quiet ? "" : ", so the median step is not judged"}.`;
  const resident = (one: Fifth): number => sum(Object.values(one.resident));
  const median = flat("Median step", (one) => one.stepSeconds, MOST_TIME);
  return {
    blocks: [figures, noise],
    targets: [
      flat("Resident memory", resident, MOST_MEMORY),
      flat("The engine's", (one) => one.resident.engine, MOST_ENGINE_MEMORY),
      ...(quiet ? [median] : []),
      flat("Processor time", (one) => one.cpuSeconds, MOST_TIME),
      flat("Programs", (one) => one.programs, MOST_PROGRAMS),
      flat("Tensors alive", (one) => one.tensors, 1),
    ],
  };
}

function fifthOf({ readings, steps }: Soak, index: number): Fifth {
  const from = Math.floor((index * steps.length) / 5);
  const to = Math.floor(((index + 1) * steps.length) / 5);
  // At step 0 the run is starting, and after its last step it is ending.
  const within = readings.filter(({ step }) => step > from && step < to);
  const resident = { main: 0, engine: 0, reward: 0 };
  let cpuSeconds = 0;
  for (const pid of new Set(within.map(({ pid }) => pid))) {
    const own = within.filter((reading) => reading.pid === pid);
    const [first, last] = [at(own, 0), at(own, own.length - 1)];
    resident[first.role] += medianOf(own.map((one) => one.residentBytes));
    cpuSeconds +=
      (last.cpuSeconds - first.cpuSeconds) / (last.step - first.step);
  }
  const main = within.filter(({ role }) => role === "main");
  const usages = within.flatMap(({ usage }) => usage ?? []);
  return {
    steps: `${grouped(from + 1)} to ${grouped(to)}`,
    resident,
    heapBytes: Math.min(...main.map(({ heapBytes }) => heapBytes)),
    stepSeconds: medianOf(steps.slice(from, to).map(({ seconds }) => seconds)),
    cpuSeconds,
    programs: at(usages, usages.length - 1).programs,
    tensors: Math.min(...usages.map(({ tensors }) => tensors)),
  };
}

function medianOf(values: number[]): number {
  return at(Float64Array.from(values).sort(), Math.floor(values.length / 2));
}
