/** One evaluation, by the same workers and graders that training uses. */

import {
  type EvalScores,
  estimate,
  scoresOf,
  type Vote,
} from "../../lib/algorithms/evaluation.ts";
import { at, range } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import { passOf } from "../../lib/job/sections/evaluation.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import type {
  ReplyMetrics,
  SampleRecord,
} from "../../lib/telemetry/metrics.ts";
import { replyMetrics, sampleRecords } from "../../lib/telemetry/replies.ts";
import type { Group } from "../../lib/transport/messages.ts";
import { FATAL_STREAK } from "./batches.ts";
import type { Collector } from "./collector.ts";
import { type Drawing, evaluationOrder } from "./orders.ts";
import type { Prompts } from "./prompts.ts";
import { type Graded, type Settled, withGroups } from "./settled.ts";

export interface EvaluationParts {
  job: Job;
  collector: Collector;
  onEvent: OnEvent;
}

export interface Measurement {
  metrics: ReplyMetrics &
    Required<EvalScores> & {
      step: number;
      prompts: number;
      setAside: number;
      seconds: number;
    };
  /** Every reply, but for those of `eval.greedyRows`. */
  samples: SampleRecord[];
}

/** The most rollouts and replies in the queues at once, however large the set. */
const ROUND = { rollouts: 1024, replies: 8192 };

const GREEDY: Drawing = { name: "greedy", temperature: 0, replies: 1 };

/**
 * Evaluates `version`, which must stay the newest that has been published. Groups
 * for training may be outstanding meanwhile.
 */
export async function evaluate(
  parts: EvaluationParts,
  prompts: Prompts,
  version: number,
): Promise<Measurement> {
  const { eval: settings, sampling } = parts.job;
  const { replies, greedyRows } = settings;
  const temperature =
    settings.temperature ?? (replies > 1 ? sampling.temperature : 0);
  const started = performance.now();
  const total = prompts.rows.length;
  const answer = (drawing: Drawing, count: number): Promise<Graded[]> =>
    gradedGroups(parts, prompts, { version, drawing, count });

  const graded = await answer({ name: "eval", temperature, replies }, total);
  const groups = graded.map(({ group }) => group);
  const scores = scoresOf(votesOf(groups), passesOf(settings));
  if (greedyRows !== null) {
    const few = await answer(GREEDY, Math.min(greedyRows, total));
    scores.greedy = estimate(
      few.map(({ group }) => Number(at(group.replies, 0).grade.correct)),
    );
  }
  return {
    metrics: {
      step: version,
      prompts: graded.length,
      setAside: total - graded.length,
      ...replyMetrics(groups),
      repliesPerPrompt: replies,
      temperature,
      scores,
      seconds: (performance.now() - started) / 1000,
    },
    samples: graded.flatMap(({ order, group }) =>
      sampleRecords(version, order.row, group, null),
    ),
  };
}

/** The groups of the first `count` prompts, less those that failed every try. */
async function gradedGroups(
  { job, collector, onEvent }: EvaluationParts,
  prompts: Prompts,
  wanted: { version: number; drawing: Drawing; count: number },
): Promise<Graded[]> {
  const { version, drawing, count: total } = wanted;
  const round = Math.min(
    ROUND.rollouts,
    Math.ceil(ROUND.replies / drawing.replies),
  );
  const lane = collector.lane();
  const results: Settled[] = [];
  for (const done of range(total)) {
    if (lane.outstanding === 0) {
      lane.request(
        range(Math.min(round, total - done)).map((offset) =>
          evaluationOrder(job, prompts, version, done + offset, drawing),
        ),
      );
    }
    const task = "Evaluating";
    onEvent({ type: "progress", task, done, total, unit: "prompts" });
    results.push(await lane.next(0));
    if (results.length === FATAL_STREAK && !results.some(({ group }) => group))
      break;
  }
  collector.requireSomeReward();

  const graded = withGroups(results);
  if (graded.length > 0) return graded;
  const { order, error } = at(results, 0);
  throw new CohortError(
    `The first held-out prompts all failed every try. One was ${order.row.place}: ${error}`,
  );
}

/** Replies vote with the answers that the reward read, or else with their text. */
function votesOf(groups: Group[]): Vote[][] {
  const read = ({ grade }: Group["replies"][number]): string | null =>
    grade.answer ?? null;
  const answered = groups.some(({ replies }) =>
    replies.some((reply) => read(reply) !== null),
  );
  return groups.map(({ replies }) =>
    replies.map((reply) => ({
      correct: reply.grade.correct,
      answer: answered ? read(reply) : reply.text.trim(),
    })),
  );
}

/** Each k that is reported, in order. */
function passesOf({ passAt, replies, metric }: Job["eval"]): number[] {
  const powers = range(Math.ceil(Math.log2(replies))).map((i) => 2 ** i);
  const wanted = passAt.length > 0 ? passAt : [...powers, replies];
  return [...new Set(wanted.concat(passOf(metric) ?? []))].sort(
    (a, b) => a - b,
  );
}
