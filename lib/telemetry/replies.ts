/** Turns groups into metrics and into lines for people to read. */

import { isScored } from "../algorithms/advantages.ts";
import { sum } from "../arrays.ts";
import type { Row } from "../data/rows.ts";
import type { Grade } from "../rewards/grading.ts";
import type { GradedReply, Group } from "../transport/messages.ts";
import type { ReplyMetrics, SampleRecord } from "./metrics.ts";

/** Reasons may be free text, so only the start of the commonest few is kept. */
const REASONS = { count: 5, characters: 80 };

export function replyMetrics(groups: Group[]): ReplyMetrics {
  const replies = groups.flatMap((group) => group.replies);
  const grades = replies.map((reply) => reply.grade);
  const total = (value: (reply: GradedReply) => number | boolean): number =>
    sum(replies.map((reply) => Number(value(reply))));
  const mean: typeof total = (value) => total(value) / (replies.length || 1);
  const names = new Set(grades.flatMap(({ parts }) => Object.keys(parts)));
  const parts = [...names].map((name) => [
    name,
    meanScore(grades.map((grade) => grade.parts[name] ?? null)),
  ]);
  return {
    replies: replies.length,
    reward: meanScore(grades.map((grade) => grade.reward)),
    rewardParts: Object.fromEntries(parts),
    rewardReasons: reasonCounts(grades),
    accuracy: mean(({ grade }) => grade.correct),
    cutOffShare: mean(({ finished }) => !finished),
    replyTokens: mean(({ logprobs }) => logprobs.length),
    ...(replies.some(({ actions }) => actions) && {
      turns: mean(({ actions = [] }) => actions.length),
    }),
    unscored: total(({ grade }) => !isScored(grade.reward)),
    rewardErrors: total(({ grade }) => grade.error !== undefined),
  };
}

function reasonCounts(grades: Grade[]): ReplyMetrics["rewardReasons"] {
  const byReward = new Map<string, Map<string, number>>();
  for (const { reasons = {} } of grades) {
    for (const [name, text] of Object.entries(reasons)) {
      const counts = byReward.get(name) ?? new Map<string, number>();
      const reason = [...text].slice(0, REASONS.characters).join("");
      byReward.set(name, counts.set(reason, (counts.get(reason) ?? 0) + 1));
    }
  }
  return Object.fromEntries(
    [...byReward].map(([name, counts]) => {
      const ranked = [...counts].sort(([, a], [, b]) => b - a);
      return [name, Object.fromEntries(ranked.slice(0, REASONS.count))];
    }),
  );
}

/** `advantages` is null for an evaluation. */
export function sampleRecords(
  step: number,
  row: Row,
  group: Group,
  advantages: number[] | null,
): SampleRecord[] {
  return group.replies.map((reply, index) => ({
    step,
    split: advantages ? "train" : "eval",
    group: group.id,
    place: row.place,
    prompt: (row.messages.at(-1) ?? reply.transcript?.[0])?.content ?? "",
    gold: row.gold,
    reply: reply.text,
    ...(reply.actions && { turns: reply.actions.length }),
    ...(reply.transcript && { transcript: reply.transcript }),
    finished: reply.finished,
    ...reply.grade,
    advantage: advantages?.[index] ?? null,
  }));
}

function meanScore(scores: (number | null)[]): number | null {
  const scored = scores.filter(isScored);
  return scored.length > 0 ? sum(scored) / scored.length : null;
}
