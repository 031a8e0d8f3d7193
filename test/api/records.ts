/** What a learner leaves in the run store, written without training anything. */

import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { appendEvent } from "../../lib/store/events.ts";

const REPLIES = {
  reward: 0.5,
  rewardParts: { number: 0.5 },
  accuracy: 0.5,
  cutOffShare: 0,
  replyTokens: 4,
  unscored: 0,
  rewardErrors: 0,
  replies: 8,
  rewardReasons: {},
};

export const metricsOf = (step, epoch = 1) => ({
  step,
  epoch,
  ...REPLIES,
  flatShare: 0,
  loss: 0.01,
  gradNorm: 1,
  applied: true,
  kl: null,
  entropy: 1,
  logprobGapMean: 0,
  logprobGapMax: 0,
  cappedShare: null,
  stalenessMean: 0,
  stalenessMax: 0,
  reissued: 0,
  setAside: 0,
  seconds: 1,
  sampleSeconds: 0.5,
  updateSeconds: 0.5,
  compileSeconds: 0,
  tokensPerSecond: 100,
  usefulFlops: 1e9,
  learningRate: 1e-4,
  ratioMean: 1,
  clippedShare: 0,
  microBatches: 1,
  updates: step,
  passes: step / 10,
  recentReward: 0.5,
  rewardEma: 0.5,
  groups: 2,
  filtered: 0,
  tooEasyShare: 0,
  tooHardShare: 0,
  identicalShare: 0,
  variedShares: { number: 1 },
  samplerEntropy: 1,
  waitSeconds: null,
  advantages: { mean: 0, deviation: 1, size: 1, min: -1, max: 1 },
  lossTerms: { policy: 0.01, kl: 0, entropy: 0 },
  offPolicyShare: null,
  peakMemoryBytes: 1e9,
  memoryShare: 0.1,
  repliesPerSecond: 8,
  secondsEma: 1,
  stepsLeft: Math.max(0, 20 - step),
  secondsLeft: Math.max(0, 20 - step),
});

export const sampleOf = (step, reply = "2") => ({
  step,
  split: "train",
  group: `train-${step}`,
  place: "problems.jsonl, line 1",
  prompt: "1 + 1",
  gold: "2",
  reply,
  finished: true,
  reward: 1,
  parts: { number: 1 },
  correct: true,
  advantage: 0.5,
});

export const summaryWith = (more = {}) => ({
  format: 1,
  steps: 2,
  accuracyBefore: 0.25,
  accuracyAfter: 0.75,
  cutOffShareBefore: 0,
  cutOffShareAfter: 0,
  rewardBefore: 0.25,
  rewardAfter: 0.75,
  evalPrompts: 4,
  secondsPerStep: 1,
  peakMemoryBytes: 1e9,
  skippedPrompts: 0,
  setAsidePrompts: 0,
  nonFiniteUpdates: 0,
  rewardErrors: 0,
  examples: [{ before: null, after: sampleOf(2) }],
  accuracyAfterSft: null,
  accuracyBest: 0.75,
  cutOffShareAfterSft: null,
  rewardAfterSft: null,
  rewardPartsBefore: { number: 0.25 },
  rewardPartsAfterSft: null,
  rewardPartsAfter: { number: 0.75 },
  evalTemperature: 0,
  bestEvaluation: null,
  stoppedEarly: null,
  training: null,
  sft: null,
  seconds: 2,
  sampling: {},
  diagnosis: { step: 2, findings: [] },
  folder: ".",
  weights: "final",
  ...more,
});

export const jsonLines = (lines) =>
  lines.map((line) => `${JSON.stringify(line)}\n`).join("");

/** A learner's hand on one job. */
export function learnerOf(store, id) {
  const run = store.runFolder(id);
  const write = (name, content) => {
    mkdirSync(dirname(join(run, name)), { recursive: true });
    writeFileSync(join(run, name), content);
  };
  const append = (name, text) => appendFileSync(join(run, name), text);
  const set = (change) => store.change(id, () => change).status;
  const say = (event) =>
    appendEvent(store.historyFolder(id), store.get(id).status.sequence, event);
  const take = () => {
    const epoch = store.get(id).status.epoch + 1;
    return set({ state: "running", learner: "learner-1", epoch });
  };
  const step = (step) => {
    append("samples.jsonl", jsonLines([sampleOf(step)]));
    append("metrics.jsonl", jsonLines([metricsOf(step)]));
    say({ type: "step", metrics: metricsOf(step) });
  };
  const succeed = () => {
    write("final/adapter_config.json", "{}");
    write("summary.json", JSON.stringify(summaryWith()));
    return set({ state: "succeeded", learner: null });
  };
  return { run, write, append, set, say, take, step, succeed };
}
