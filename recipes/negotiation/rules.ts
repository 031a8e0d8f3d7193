/** The game itself, as pure functions. Its scores serve evaluation, not training. */

import { sum } from "../../lib/arrays.ts";
import { type Action, EXPERTS, type Expert } from "./actions.ts";

export const TURNS = 15;

export interface State {
  topic: string;
  /** Moves made so far. */
  turn: number;
  discovered: Expert[];
  /** An action is null where the reply had none. */
  history: { action: Action | null; feedback: string }[];
}

interface Outcome {
  state: State;
  feedback: string;
  score: number;
  done: boolean;
}

interface Constraint {
  statement: string;
  /** Of a lower-cased document. */
  isMet(content: string): boolean;
}

const CONSTRAINTS: Record<Expert, Constraint> = {
  Finance: {
    statement: "The budget is at most $50k.",
    isMet: (content) =>
      (content.match(/\d[\d,]*(?:\.\d+)?/g) ?? []).some((numeral) =>
        [50, 50_000].includes(Number(numeral.replaceAll(",", ""))),
      ),
  },
  Security: {
    statement: "Login needs biometric 2FA.",
    isMet: (content) => content.includes("biometric"),
  },
  UX: {
    statement: "Checkout takes a single click.",
    isMet: (content) => /click|tap/.test(content),
  },
};

export function satisfies(expert: Expert, content: string): boolean {
  return CONSTRAINTS[expert].isMet(content.toLowerCase());
}

export function reset(topic: string): State {
  return { topic, turn: 0, discovered: [], history: [] };
}

export function step(before: State, action: Action | null): Outcome {
  const { feedback, score, reveals } = answer(before, action);
  const state = {
    topic: before.topic,
    turn: before.turn + 1,
    discovered: reveals ? [...before.discovered, reveals] : before.discovered,
    history: [...before.history, { action, feedback }],
  };
  const submitted = action?.action_type === "submit_final";
  if (!submitted && state.turn >= TURNS) {
    return { state, feedback: "Time is up.", score: 0, done: true };
  }
  return { state, feedback, score, done: submitted };
}

function answer(
  { discovered }: State,
  action: Action | null,
): { feedback: string; score: number; reveals?: Expert } {
  if (action === null) {
    return { feedback: "That is not a valid action.", score: -0.5 };
  }
  const { action_type: type, target, content } = action;
  if (type === "submit_final") {
    const score = finalScore(discovered, content);
    return { feedback: "The document is submitted.", score };
  }
  if (target === null) {
    return { feedback: "That action needs a target.", score: -0.5 };
  }
  if (type === "propose_draft") {
    const verdicts = (target === "All" ? EXPERTS : [target]).map(
      (expert) =>
        `${expert} ${satisfies(expert, content) ? "approves" : "objects"}.`,
    );
    return { feedback: verdicts.join(" "), score: 0 };
  }
  if (target === "All") {
    return { feedback: "Nobody answers a question to All.", score: -0.3 };
  }
  const { statement } = CONSTRAINTS[target];
  return discovered.includes(target)
    ? { feedback: `You have asked before. ${statement}`, score: -0.4 }
    : { feedback: statement, score: 0.33, reveals: target };
}

/** The harmonic mean over the experts, which one unmet constraint makes 0. */
function finalScore(discovered: Expert[], content: string): number {
  if (!EXPERTS.every((expert) => satisfies(expert, content))) return 0;
  const scores = EXPERTS.map((expert) =>
    discovered.includes(expert) ? 1 : 0.5,
  );
  return scores.length / sum(scores.map((score) => 1 / score));
}
