/** The training reward: one move, judged by rules against the state in its row. */

import { z } from "zod";
import { sum } from "../../lib/arrays.ts";
import type { RewardInput, Verdict } from "../../lib/rewards/define.ts";
import { type Action, actionSchema, EXPERTS, readAction } from "./actions.ts";
import { satisfies } from "./rules.ts";

/** The prompt states these. */
export const PENALTIES = { broadcast: -1, repeat: -0.5, early: -1 };

const LIMIT = 2;

const situationSchema = z.object({
  discovered_before: z.array(z.enum(EXPERTS)),
  turn: z.int().nullish(),
  oracle_action: z
    .preprocess(
      (value) => (typeof value === "string" ? readAction(value) : value),
      actionSchema,
    )
    .nullish(),
});

type Situation = z.output<typeof situationSchema>;

export function scoreMove({ reply, row }: RewardInput): Verdict {
  const situation = situationOf(row);
  const action = readAction(reply);
  if (action === null) {
    return { score: -0.5, parts: { valid: 0 }, reason: "no valid action" };
  }
  const oracle = situation.oracle_action;
  const parts = {
    form: formScore(reply.trim(), action),
    move: moveScore(action, situation),
    oracle: oracle ? oracleScore(action, oracle) : 0,
    pace: paceScore(action, situation),
  };
  const total = sum(Object.values(parts));
  return {
    score: Math.max(-LIMIT, Math.min(LIMIT, total)),
    parts: { valid: 1, ...parts },
    answer: `${action.action_type} ${action.target}`,
    correct:
      action.action_type === oracle?.action_type &&
      action.target === oracle.target,
  };
}

function situationOf(row: Record<string, unknown>): Situation {
  const { data, error } = situationSchema.safeParse(row);
  if (data) return data;
  const column = String(error.issues[0]?.path[0]);
  throw new Error(
    `The row's ${column} is missing or malformed. "cohort data make negotiation" writes rows that this reward can read.`,
  );
}

function formScore(text: string, action: Action): number {
  const { action_type: type, target, content } = action;
  const words = content.split(/\s+/).filter(Boolean).length;
  const { length } = [...text];
  const closed = text.endsWith("}");
  const bare = closed && text.startsWith("{");
  return sum([
    type !== "message_expert" && words < 5 ? -0.2 : 0,
    words > 80 ? -0.2 : 0,
    length > 320 ? -0.15 : 0,
    bare ? 0.1 : -0.3,
    bare && length <= 240 && !text.includes("\n") ? 0.08 : 0,
    closed ? 0 : -0.25,
    (type === "submit_final") === (target === null) ? 0 : -0.6,
  ]);
}

function moveScore(action: Action, situation: Situation): number {
  const { action_type: type, target, content } = action;
  if (type === "message_expert") {
    if (target === "All") return PENALTIES.broadcast;
    const known = situation.discovered_before.some((one) => one === target);
    return known ? PENALTIES.repeat : 0.33;
  }
  if (!allKnown(situation)) return PENALTIES.early;
  return EXPERTS.every((expert) => satisfies(expert, content)) ? 1.5 : -0.5;
}

function oracleScore(action: Action, oracle: Action): number {
  const [ours, theirs] = [wordSet(action.content), wordSet(oracle.content)];
  const shared = [...ours].filter((word) => theirs.has(word)).length;
  return sum([
    action.action_type === oracle.action_type ? 0.45 : -0.25,
    action.target === oracle.target ? 0.35 : -0.2,
    shared === 0 ? 0 : (0.4 * shared) / Math.min(ours.size, theirs.size),
  ]);
}

function paceScore(action: Action, situation: Situation): number {
  const turn = situation.turn ?? null;
  if (turn === null) return 0;
  if (action.action_type === "submit_final") {
    return allKnown(situation) && turn <= 10 ? 0.6 : 0;
  }
  return (turn >= 8 ? -0.35 : 0) + (turn >= 10 ? -0.6 : 0);
}

function allKnown({ discovered_before: known }: Situation): boolean {
  return EXPERTS.every((expert) => known.includes(expert));
}

function wordSet(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[a-z0-9]+/g));
}
