/** Plays the episodes of a batch's rollouts, all at once. */

import { setMaxListeners } from "node:events";
import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import type { Environments } from "../../lib/environments/environments.ts";
import { type Player, playEpisode } from "../../lib/environments/episode.ts";
import type { Setting } from "../../lib/environments/instance.ts";
import { toolFormatOf } from "../../lib/environments/tools/formats.ts";
import { CohortError, messageOf, OutageError } from "../../lib/errors.ts";
import { upToStop } from "../../lib/model/stops.ts";
import type { Tokenizer } from "../../lib/model/tokenizer.ts";
import { deriveSeed } from "../../lib/random.ts";
import type { EpisodeOrder, Rollout } from "../../lib/transport/messages.ts";
import { type GradingParts, patiently, type Ungraded } from "./grading.ts";
import type { Sampling } from "./replies.ts";
import { type Seat, Turns } from "./turns.ts";

export interface EpisodeParts extends GradingParts {
  /** The caller's to close. Without it, a job with an environment fails. */
  environments?: Environments;
}

export type EpisodeRollout = Rollout & { episodes: EpisodeOrder };

interface Table {
  parts: EpisodeParts;
  tokenizer: Tokenizer;
  player: Omit<Player, "reply">;
  signal: AbortSignal;
}

const OVER = new CohortError("The episodes are over.");

/**
 * An episode's failure is in its reply. It rejects if the engine fails, if the
 * sandbox is away, or if the signal aborts.
 */
export async function playRollouts(
  parts: EpisodeParts,
  loaded: Sampling,
  rollouts: EpisodeRollout[],
  given: AbortSignal,
): Promise<Ungraded[][]> {
  // A batch is of one job.
  const { template, inStep } = at(rollouts, 0).episodes;
  const tokenizer = loaded.model.tokenizer.withTemplate(template);
  // A raw prompt's author writes the control tokens.
  const controlTokens = template.raw ? [] : tokenizer.controlTokens;
  const player = {
    tokenizer: { ...tokenizer, controlTokens },
    format: toolFormatOf(tokenizer),
  };

  const stop = new AbortController();
  const signal = AbortSignal.any([given, stop.signal]);
  setMaxListeners(0, signal);
  const table = { parts, tokenizer, player, signal };
  const turns = new Turns(loaded, inStep, (e) => stop.abort(e));
  const groups = rollouts.map((rollout) =>
    Promise.all(
      rollout.request.seeds.map((_, index) =>
        playOrFail(table, rollout, index, turns.seat()),
      ),
    ),
  );
  try {
    return await abortable(Promise.all(groups), signal);
  } finally {
    stop.abort(OVER);
    turns.close();
  }
}

/** Every try has the same seeds, so a passing fault leaves no trace. */
async function playOrFail(
  table: Table,
  rollout: EpisodeRollout,
  index: number,
  seat: Seat,
): Promise<Ungraded> {
  const { maxTries } = rollout.episodes.environment;
  try {
    for (let tries = 1; ; tries++) {
      try {
        return await play(table, rollout, index, seat);
      } catch (error) {
        if (table.signal.aborted || error instanceof OutageError) throw error;
        if (tries === maxTries) return failed(error);
      }
    }
  } finally {
    seat.leave();
  }
}

async function play(
  { parts, tokenizer, player, signal }: Table,
  rollout: EpisodeRollout,
  index: number,
  seat: Seat,
): Promise<Ungraded> {
  const { request, row, episodes } = rollout;
  const reply: Player["reply"] = async (promptIds, room, turn) => {
    const seeds = [deriveSeed(at(request.seeds, index), "turn", turn)];
    const maxTokens = Math.min(request.maxTokens, room);
    const asked = { ...request, promptIds, seeds, maxTokens };
    const sample = await abortable(seat.sample(asked), signal);
    const { ids } = sample;
    const text = upToStop(tokenizer.decode(ids), request);
    return { sample, text, spelled: tokenizer.spell(ids) };
  };
  if (!parts.environments) throw new CohortError("this worker has none.");
  return parts.environments.use(episodes.environment, async (environment) => {
    const instance = environment.instantiate(settingOf(rollout, index), {
      run: (program) =>
        patiently(parts, () => parts.grader.run(program, signal), signal),
      signal,
    });
    try {
      const { rewards, ...played } = await playEpisode(
        instance,
        { ...player, reply },
        row.messages,
        episodes,
      );
      const zeros = environment.rewards.map((name) => [name, 0]);
      return {
        ...played,
        rewards: { ...Object.fromEntries(zeros), ...rewards },
      };
    } finally {
      await instance.close();
    }
  });
}

function settingOf({ row, episodes }: EpisodeRollout, index: number): Setting {
  const { messages, gold, columns } = row;
  const { environment, seed } = episodes;
  return {
    prompt: messages.findLast(({ role }) => role === "user")?.content ?? "",
    messages,
    gold,
    row: columns,
    options: "options" in environment ? environment.options : {},
    seed,
    index,
  };
}

function failed(error: unknown): Ungraded {
  return {
    ids: [],
    mask: [],
    logprobs: [],
    actions: [],
    segments: [],
    finished: true,
    text: "",
    error: `The environment failed: ${messageOf(error)}`,
  };
}
