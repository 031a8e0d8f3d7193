/**
 * Finds TRL's fastest settings by trials of one step. Each precision takes a
 * whole step. For those near the best, the micro-batch is then halved or doubled
 * while that helps. These later trials replay the first one's replies, as they
 * change only the update.
 */

import { at } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import { type Limits, OverLimitError } from "../process.ts";
import type { TrlRun, TrlSettings } from "./trl.ts";

/** The first has no time limit, and bf16 crawls on a CPU that has to emulate it. */
const PRECISIONS = ["float32", "bf16 weights", "bf16 autocast"] as const;
/** The search starts from a micro-batch of at most this many tokens. */
const FIRST_TOKENS = 512;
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
  { replies, sequenceTokens }: { replies: number; sequenceTokens: number },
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
      const { seconds, sampleSeconds, replyIds } = at(run.steps, 0);
      const trial = {
        settings,
        sampleSeconds: earlier?.trial.sampleSeconds ?? sampleSeconds,
        updateSeconds: seconds - sampleSeconds,
        peakMemoryBytes: run.peakMemoryBytes,
        otherCpuShare: run.otherCpuShare,
      };
      record(trial);
      const replaySeconds = run.wallSeconds - sampleSeconds;
      return { trial, replyIds, replaySeconds };
    } catch (error) {
      if (!(error instanceof OverLimitError)) throw error;
      const { otherCpuShare } = error.usage;
      record({ settings, otherCpuShare, stopped: error.message });
      return null;
    }
  }

  async function walk(best: Candidate, factor: number): Promise<Candidate> {
    const microBatch = best.trial.settings.microBatch * factor;
    if (microBatch < 1 || replies % microBatch !== 0) return best;
    const settings = { ...best.trial.settings, microBatch };
    const next = await attempt(settings, best.replaySeconds, best);
    const helps = next && stepSeconds(next) < stepSeconds(best);
    return helps ? walk(next, factor) : best;
  }

  const fitting = 2 ** Math.floor(Math.log2(FIRST_TOKENS / sequenceTokens));
  const microBatch = Math.max(1, fitting);
  const starts: Candidate[] = [];
  for (const precision of PRECISIONS) {
    const start = await attempt(
      { precision, microBatch },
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
    tuned.push(smaller === start ? await walk(start, 2) : smaller);
  }
  return { fastest: fastestOf(tuned).trial.settings, trials };
}

export function describeSettings(settings: TrlSettings): string {
  return `${settings.precision}, micro-batch ${settings.microBatch}`;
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

function stepSeconds({ trial }: Candidate): number {
  return trial.sampleSeconds + trial.updateSeconds;
}

function fastestOf(candidates: Candidate[]): Candidate {
  return candidates.reduce((a, b) => (stepSeconds(b) < stepSeconds(a) ? b : a));
}
