/** What the sampler is asked, and what it answers. */

import { InputError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import type { TextStops } from "../model/stops.ts";

/**
 * As in transformers, and in its order: the penalty, the temperature, top-k,
 * top-p, min-p. They change which token is drawn, and never its log-prob.
 */
export interface Filters {
  repetitionPenalty: number;
  topK: number;
  topP: number;
  minP: number;
}

export const NO_FILTERS: Filters = {
  repetitionPenalty: 1,
  topK: 0,
  topP: 1,
  minP: 0,
};

export interface SampleRequest extends Partial<Filters>, TextStops {
  promptIds: number[];
  /** One reply is drawn for each seed, from that seed's own stream. */
  seeds: number[];
  temperature: number;
  maxTokens: number;
  stopIds: number[];
  /**
   * Names one conversation. Its prompt and reply stay in the cache, while there
   * is room, until it is released or its next request takes their place.
   */
  session?: string;
}

export interface Sample {
  /** The sampled ids, up to and with the one that completed a stop. */
  ids: number[];
  logprobs: number[];
  /** False when `maxTokens` cut the reply off. */
  finished: boolean;
}

/** Every setting is spelled out: none comes from the model's generation config. */
export function requestSettings(
  { ignoreStop, ...sampling }: Job["sampling"],
  modelStopIds: number[],
): Omit<SampleRequest, "promptIds" | "seeds"> {
  const stopIds = [...new Set([...modelStopIds, ...sampling.stopIds])];
  const never = { stopIds: [], stop: [], stopAfterJson: false };
  return { ...sampling, ...(ignoreStop ? never : { stopIds }) };
}

/** An id that can never be drawn would stop nothing, in silence. */
export function checkStopIds(
  { stopIds }: Job["sampling"],
  vocab: number,
): void {
  const stray = stopIds.find((id) => id >= vocab);
  if (stray === undefined) return;
  throw new InputError(
    `sampling.stopIds has ${stray}, but the model's ids end at ${vocab - 1}.`,
  );
}
