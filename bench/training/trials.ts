/**
 * Finds TRL's fastest settings by trials of one step. Each precision takes a
 * whole step. For those near the best, the micro-batch is then halved or doubled
 * while that helps, and checkpointing is tried last. These later trials replay
 * the first one's replies, as they change only the update.
 */

import { at } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import { type Limits, OverLimitError } from "../process.ts";
import type { TrlRun, TrlSettings } from "./trl.ts";

/** The first has no time limit, and bf16 crawls on a CPU that has to emulate it. */
const PRECISIONS = ["float32", "bf16 weights", "bf16 autocast"] as const;
const FIRST_MICRO_BATCH = 8;
/** A trial is stopped once it has taken this many times as long as its rival. */
const HOPELESS = 1.3;
/** A precision within this factor of the best might win once it is tuned. */
const CLOSE = 1.15;
const NOISY = 0.05;

interface TrialBasis {
  settings: TrlSettings;
  otherCpuShare: number;
}

interface TimedTrial extends TrialBasis {
  sampleSeconds: number;
  updateSeconds: number;
  peakMemoryBytes: number;
}

export type Trial = TimedTrial | (TrialBasis & { stopped: string });

export interface Tuning {
  fastest: TrlSettings;
  trials: Trial[];
}

/** Runs one step of the workload, on the `replay` replies if they are given. */
export type RunStep = (
  settings: TrlSettings,
  limits: Limits,
  replay?: number[][],
) => Promise<TrlRun>;

interface Candidate {
  trial: TimedTrial;
  replyIds: number[][];
  /** Of a process that replays `replyIds` with these settings. */
  replaySeconds: number;
}

export async function tuneTrl(
  runStep: RunStep,
  repliesPerStep: number,
  onTrial: (trial: Trial) => void,
): Promise<Tuning> {
  const trials: Trial[] = [];
  const record = (trial: Trial): void => {
    trials.push(trial);
    onTrial(trial);
  };

  async function attempt(
    settings: TrlSettings,
    rivalSeconds: number,
    earlier?: Candidate,
  ): Promise<Candidate | null> {
    try {
      const limits = { seconds: HOPELESS * rivalSeconds };
      const run = await runStep(settings, limits, earlier?.replyIds);
      const { sampleSeconds, replyIds } = at(run.steps, 0);
      const trial = {
        ...timedTrial(settings, run),
        sampleSeconds: earlier?.trial.sampleSeconds ?? sampleSeconds,
      };
      record(trial);
      const replaySeconds = run.wallSeconds - sampleSeconds;
      return { trial, replyIds, replaySeconds };
    } catch (error) {
      record(stoppedTrial(settings, error));
      return null;
    }
  }

  async function improve(
    best: Candidate,
    change: Partial<TrlSettings>,
  ): Promise<Candidate> {
    const settings = { ...best.trial.settings, ...change };
    const next = await attempt(settings, best.replaySeconds, best);
    return next && stepSeconds(next) < stepSeconds(best) ? next : best;
  }

  async function walk(best: Candidate, factor: number): Promise<Candidate> {
    const microBatch = best.trial.settings.microBatch * factor;
    if (microBatch < 1 || repliesPerStep % microBatch !== 0) return best;
    const next = await improve(best, { microBatch });
    return next === best ? best : walk(next, factor);
  }

  const starts: Candidate[] = [];
  for (const precision of PRECISIONS) {
    const start = await attempt(
      { precision, microBatch: FIRST_MICRO_BATCH, checkpointing: false },
      Math.min(...starts.map((c) => c.replaySeconds + c.trial.sampleSeconds)),
    );
    if (start) starts.push(start);
  }
  if (starts.length === 0) {
    throw new CohortError("TRL passed the memory limit in every precision.");
  }

  const tuned: Candidate[] = [];
  for (const start of starts) {
    if (stepSeconds(start) > CLOSE * stepSeconds(fastestOf(starts))) continue;
    const smaller = await walk(start, 1 / 2);
    const sized = smaller === start ? await walk(start, 2) : smaller;
    tuned.push(await improve(sized, { checkpointing: true }));
  }
  return { fastest: fastestOf(tuned).trial.settings, trials };
}

/** The allocator changes sampling too, so its trial is a whole step. */
export async function tryTunedMalloc(
  runStep: RunStep,
  { fastest, trials }: Tuning,
): Promise<Tuning> {
  const settings = { ...fastest, tunedMalloc: true };
  let trial: Trial;
  try {
    trial = timedTrial(settings, await runStep(settings, {}));
  } catch (error) {
    trial = stoppedTrial(settings, error);
  }
  const wins = trials.every((other) => secondsOf(trial) < secondsOf(other));
  return { fastest: wins ? settings : fastest, trials: [...trials, trial] };
}

function timedTrial(settings: TrlSettings, run: TrlRun): TimedTrial {
  const { seconds, sampleSeconds } = at(run.steps, 0);
  const { peakMemoryBytes, otherCpuShare } = run;
  const updateSeconds = seconds - sampleSeconds;
  return {
    settings,
    sampleSeconds,
    updateSeconds,
    peakMemoryBytes,
    otherCpuShare,
  };
}

function stoppedTrial(settings: TrlSettings, error: unknown): Trial {
  if (!(error instanceof OverLimitError)) throw error;
  const { otherCpuShare } = error.usage;
  return { settings, otherCpuShare, stopped: error.message };
}

export function describeSettings(settings: TrlSettings): string {
  const checkpointing = settings.checkpointing ? "on" : "off";
  const malloc = settings.tunedMalloc ? "tuned" : "default";
  return `${settings.precision}, micro-batch ${settings.microBatch}, checkpointing ${checkpointing}, ${malloc} malloc`;
}

export function describeTrial(trial: Trial): string {
  const outcome =
    "stopped" in trial
      ? `stopped, ${trial.stopped}`
      : `sampling ${trial.sampleSeconds.toFixed(1)} s, update ${trial.updateSeconds.toFixed(1)} s, ${(trial.peakMemoryBytes / 2 ** 30).toFixed(2)} GiB`;
  const noise =
    trial.otherCpuShare > NOISY
      ? ` (unreliable: other programs took ${Math.round(100 * trial.otherCpuShare)}% of the CPU)`
      : "";
  return `${describeSettings(trial.settings)}: ${outcome}${noise}`;
}

function secondsOf(trial: Trial): number {
  return "stopped" in trial
    ? Infinity
    : trial.sampleSeconds + trial.updateSeconds;
}

const stepSeconds = ({ trial }: Candidate): number => secondsOf(trial);

function fastestOf(candidates: Candidate[]): Candidate {
  return candidates.reduce((a, b) => (stepSeconds(b) < stepSeconds(a) ? b : a));
}
