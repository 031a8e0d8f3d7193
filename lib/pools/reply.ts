/**
 * One reply from a server. Cohort's own rule says where it ends, as in the engine.
 * So every kind of stop works on every server, and a reply that the server ends
 * sooner, for whatever reason, is seen to be partial.
 */

import {
  NO_FILTERS,
  type Sample,
  type SampleRequest,
} from "../engine/requests.ts";
import { hasTextStops, watchForStop } from "../model/stops.ts";
import { ServerError } from "./connection.ts";
import type { Draw, Token } from "./dialect.ts";

export type Spell = (ids: number[]) => string;

export function drawOf(request: SampleRequest, seed: number): Draw {
  const { promptIds, temperature, maxTokens, stopIds } = request;
  const { topK, topP, minP, repetitionPenalty } = { ...NO_FILTERS, ...request };
  return {
    promptIds,
    seed: seed % 2 ** 31,
    temperature,
    topK,
    topP,
    minP,
    repetitionPenalty,
    maxTokens,
    stopIds,
  };
}

export async function readReply(
  tokens: AsyncIterable<Token>,
  request: SampleRequest,
  spell: Spell,
): Promise<Sample> {
  const stopsText = hasTextStops(request) ? watchForStop(request, spell) : null;
  const sample: Sample = { ids: [], logprobs: [], finished: false };
  const ended = (): boolean =>
    sample.finished || sample.ids.length === request.maxTokens;
  for await (const { id, logprob } of tokens) {
    if (ended()) break;
    sample.ids.push(id);
    sample.logprobs.push(logprob);
    // The server knows of this stop, and reading to its end keeps the connection.
    if (request.stopIds.includes(id)) sample.finished = true;
    else if (stopsText?.(id)) return { ...sample, finished: true };
  }
  if (ended()) return sample;
  throw new ServerError(
    "fault",
    `it ended a reply after ${sample.ids.length} of ${request.maxTokens} tokens, with no stop`,
  );
}
