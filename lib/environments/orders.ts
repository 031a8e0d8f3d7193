/** What a job's environment adds to the rollouts that it asks for. */

import type { Job } from "../job/schema.ts";
import { inlineTemplate } from "../model/chat-template.ts";
import { deriveSeed } from "../random.ts";
import type { Rollout } from "../transport/messages.ts";

/**
 * `place` is in the data order or, for an evaluation, among the held-out rows, so
 * every evaluation meets the same problems. With `evalOnly`, the episodes get the
 * environment's rewards, and the single replies the others.
 */
export function rewardsAndEpisodes(
  { environment, rewards, rollouts, seed, template }: Job,
  context: number,
  split: "train" | "eval",
  place: number,
): Pick<Rollout, "rewards" | "episodes"> {
  if (!environment) return { rewards };
  const played = !environment.evalOnly || split === "eval";
  const used = environment.evalOnly
    ? rewards.filter(({ type }) => (type === "environment") === played)
    : rewards;
  if (!played) return { rewards: used };
  const episodes = {
    environment,
    template: inlineTemplate(template),
    seed: deriveSeed(seed, "environment", split, place),
    context: Math.min(context, environment.maxTokens),
    inStep: rollouts.maxStaleness === 0,
  };
  return { rewards: used, episodes };
}
