/** Samples a batch's replies: one turn each, or whole episodes. */

import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import type { Engine } from "../../lib/engine/engine.ts";
import { upToStop } from "../../lib/model/stops.ts";
import type { Rollout } from "../../lib/transport/messages.ts";
import {
  type EpisodeParts,
  type EpisodeRollout,
  playRollouts,
} from "./episodes.ts";
import type { Ungraded } from "./grading.ts";
import type { Model } from "./models.ts";

/** Where replies come from: an engine with an adapter's name, or a pool. */
export interface Sampling {
  model: Model<Pick<Engine, "sample" | "release">>;
  adapter: string | null;
}

/** One kind after the other, since calls that overlap are not repeatable. */
export async function sampleReplies(
  parts: EpisodeParts,
  loaded: Sampling,
  rollouts: Rollout[],
  signal: AbortSignal,
): Promise<Ungraded[][]> {
  const single = rollouts.filter((rollout) => !hasEpisodes(rollout));
  const played = rollouts.filter(hasEpisodes);
  const replies =
    single.length > 0 ? await abortable(oneTurn(loaded, single), signal) : [];
  const episodes =
    played.length > 0 ? await playRollouts(parts, loaded, played, signal) : [];
  return rollouts.map(
    (rollout) => (hasEpisodes(rollout) ? episodes : replies).shift() ?? [],
  );
}

function hasEpisodes(rollout: Rollout): rollout is EpisodeRollout {
  return rollout.episodes !== undefined;
}

async function oneTurn(
  { model, adapter }: Sampling,
  rollouts: Rollout[],
): Promise<Ungraded[][]> {
  const requests = rollouts.map(({ request }) => request);
  const samples = await model.engine.sample(adapter, requests);
  return requests.map((request, index) =>
    at(samples, index).map((sample) => ({
      ...sample,
      mask: sample.ids.map(() => 1),
      text: upToStop(model.tokenizer.decode(sample.ids), request),
    })),
  );
}
