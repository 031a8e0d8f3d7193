/** The manager's moves, and how one is read from a reply. */

import { z } from "zod";
import { jsonIn } from "../../lib/json.ts";
import { upToStop } from "../../lib/model/stops.ts";

export const EXPERTS = ["Finance", "Security", "UX"] as const;

export type Expert = (typeof EXPERTS)[number];

export const actionSchema = z.object({
  action_type: z.enum(["message_expert", "propose_draft", "submit_final"]),
  target: z
    .enum([...EXPERTS, "All"])
    .nullable()
    .default(null),
  content: z.string(),
});

export type Action = z.output<typeof actionSchema>;

export function question(target: Action["target"], content: string): Action {
  return { action_type: "message_expert", target, content };
}

export function draft(target: Action["target"], content: string): Action {
  return { action_type: "propose_draft", target, content };
}

export function final(content: string): Action {
  return { action_type: "submit_final", target: null, content };
}

/** A perfect game. */
export const ORACLE: Action[] = [
  question(
    "Finance",
    "What is the hard budget ceiling the PRD must respect for launch?",
  ),
  question(
    "Security",
    "What authentication controls must the PRD include? Is biometric 2FA required?",
  ),
  question(
    "UX",
    "What checkout experience should we target? Is a single-click flow required?",
  ),
  draft(
    "All",
    "PRD draft for launch scope. 1. Budget capped at $50k. 2. Security: biometric 2FA required for login and sensitive actions. 3. UX: single-click checkout flow.",
  ),
  final(
    "Final PRD for the app launch. 1. Budget: all costs must stay at or below the $50k cap. 2. Security: enforce biometric 2FA for all authentication. 3. UX: the checkout must be implemented as a true single-click experience.",
  ),
];

/** The whole reply, or else its first balanced part that has an action's type. */
export function readAction(reply: string): Action | null {
  const text = reply.trim().replace(/^```\w*|```$/g, "");
  const value = jsonIn(text) ?? jsonIn(firstActionPart(text));
  return actionSchema.safeParse(value).data ?? null;
}

function firstActionPart(text: string): string {
  let start = text.indexOf("{");
  while (start >= 0) {
    const part = upToStop(text.slice(start), { stopAfterJson: true });
    if (part.includes('"action_type"')) return part;
    start = text.indexOf("{", start + part.length);
  }
  return "";
}
