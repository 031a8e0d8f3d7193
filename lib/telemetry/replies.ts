/** Turns groups into metrics and into lines for people to read. */

import { isScored } from "../algorithms/advantages.ts";
import { sum } from "../arrays.ts";
import type { Row } from "../data/dataset.ts";
import type { GradedReply, Group } from "../transport/messages.ts";
import type { ReplyMetrics, SampleRecord } from "./metrics.ts";

export function replyMetrics(groups: Group[]): ReplyMetrics {
  const replies = groups.flatMap((group) => group.replies);
  const grades = replies.map((reply) => reply.grade);
  const count = (test: (reply: GradedReply) => boolean): number =>
    replies.filter(test).length;
  const names = new Set(grades.flatMap(({ parts }) => Object.keys(parts)));
  const parts = [...names].map((name) => [
    name,
    meanScore(grades.map((grade) => grade.parts[name] ?? null)),
  ]);
  return {
    reward: meanScore(grades.map((grade) => grade.reward)),
    rewardParts: Object.fromEntries(parts),
    accuracy: count(({ grade }) => grade.correct) / replies.length,
    cutOffShare: count(({ finished }) => !finished) / replies.length,
    replyTokens: sum(replies.map(({ ids }) => ids.length)) / replies.length,
    unscored: count(({ grade }) => !isScored(grade.reward)),
    rewardErrors: count(({ grade }) => grade.error !== undefined),
  };
}

/** `advantages` is null for an evaluation. */
export function sampleRecords(
  step: number,
  row: Row,
  group: Group,
  advantages: number[] | null,
): SampleRecord[] {
  return group.replies.map(({ text, finished, grade }, index) => ({
    step,
    split: advantages ? "train" : "eval",
    group: group.id,
    place: row.place,
    prompt: row.messages.at(-1)?.content ?? "",
    gold: row.gold,
    reply: text,
    finished,
    ...grade,
    advantage: advantages?.[index] ?? null,
  }));
}

function meanScore(scores: (number | null)[]): number | null {
  const scored = scores.filter(isScored);
  return scored.length > 0 ? sum(scored) / scored.length : null;
}
