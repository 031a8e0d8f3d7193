/** What `--probe` found, as `train` prints it. */

import { counted, percent, score } from "../../lib/figures.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { Probe } from "../local/probe.ts";
import { findingLines } from "./findings.ts";
import { exampleLines, labelled } from "./output.ts";

export function probeResultLines(job: Job, probe: Probe): string[] {
  const { signal, teachingGroups, metrics, findings, example } = probe;
  const { groups, reward, accuracy, flatShare, cutOffShare } = metrics;
  const parts = Object.entries(metrics.variedShares).map(
    ([name, varied]) =>
      `${name} ${score(metrics.rewardParts[name] ?? null)}, varies in ${percent(varied)} of groups`,
  );
  const all = counted(groups, "group");
  const verdict = signal
    ? `yes: ${teachingGroups} of ${all} would give a gradient`
    : `none: no gradient would come from ${all}`;
  return [
    ...(example ? ["", ...bestAndWorst(example)] : []),
    "",
    labelled(
      "Reward",
      `${score(reward)}, accuracy ${percent(accuracy, 1)} (${counted(metrics.replies, "reply", "replies")})`,
    ),
    ...(parts.length > 1 ? parts.map((part) => labelled("", part)) : []),
    labelled(
      "Flat",
      `${percent(flatShare)} (${percent(metrics.tooEasyShare)} too easy, ${percent(metrics.tooHardShare)} too hard)`,
    ),
    labelled(
      "Cut off",
      `${percent(cutOffShare)}, at a mean of ${metrics.replyTokens.toFixed(0)} tokens a reply`,
    ),
    labelled("Signal", verdict),
    ...(job.sft
      ? [labelled("", "This is the model before the job's SFT.")]
      : []),
    ...findings.flatMap((finding) => ["", ...findingLines(finding)]),
  ];
}

function bestAndWorst({
  best,
  worst,
}: NonNullable<Probe["example"]>): string[] {
  return [
    ...exampleLines(best, { best, worst }),
    labelled("  rewards", `${score(best.reward)} and ${score(worst.reward)}`),
  ];
}
