/** What the manager is shown of a state. */

import type { Message } from "../../lib/model/tokenizer.ts";
import { EXPERTS } from "./actions.ts";
import { PENALTIES } from "./reward.ts";
import { type State, TURNS } from "./rules.ts";

const FEEDBACK_IN_HISTORY = 120;

/** It comes before what varies, so that every prompt shares it as a prefix. */
const BRIEF = `You are a project manager writing a requirements document (PRD). Three experts each have a hidden constraint that it must meet. Ask them one at a time, then draft, then submit before turn ${TURNS}.
A question to All scores ${PENALTIES.broadcast}, asking an expert again ${PENALTIES.repeat}, and a draft or final while an expert is unknown ${PENALTIES.early}.
Reply with one line of bare JSON that has "action_type" (message_expert, propose_draft or submit_final), "target" (Finance, Security, UX, All, or null for a final) and "content".`;

export function promptOf(state: State): Message[] {
  const statuses = EXPERTS.map(
    (expert) =>
      `${expert}: ${state.discovered.includes(expert) ? "✓ DISCOVERED" : "? unknown"}`,
  );
  const moves = state.history.map(({ action, feedback }, index) => {
    const move = action
      ? `${action.action_type} to ${action.target ?? "nobody"}`
      : "no action";
    return `${index + 1}. ${move}: ${feedback.slice(0, FEEDBACK_IN_HISTORY)}`;
  });
  const situation = [
    `Topic: ${state.topic}`,
    `Turn ${state.turn} of ${TURNS}`,
    ["History:", ...moves].join("\n") + (moves.length === 0 ? " none" : ""),
    `Latest feedback: ${state.history.at(-1)?.feedback ?? "none"}`,
    "What is your next action?",
  ];
  return [
    { role: "system", content: [BRIEF, ...statuses].join("\n") },
    { role: "user", content: situation.join("\n") },
  ];
}
