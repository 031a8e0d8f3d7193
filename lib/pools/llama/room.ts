/** How many replies a server has room for. */

import { freeMemory } from "../../engine/memory/free.ts";
import type { Architecture } from "../../model/architecture.ts";

export interface Room {
  slots: number;
  /** The longest prompt plus reply that a slot holds. */
  slotTokens: number;
}

/** llama.cpp rounds its cache up to a multiple of this. */
const PAGE_TOKENS = 256;
/** Each growth costs a restart, so episodes must not need one at every turn. */
const LEAST_GROWTH = 1.25;
/** The rest is for the weights and the learner. */
const MEMORY_SHARE = 0.25;

export function affordableTokens({
  layers,
  kvHeads,
  headDim,
}: Architecture): number {
  // A key and a value, in 16 bits.
  const bytes = layers * kvHeads * headDim * 2 * 2;
  return Math.floor((MEMORY_SHARE * freeMemory()) / bytes);
}

/** Long sequences get fewer slots, and so take turns. One always fits. */
export function roomFor(
  tokens: number,
  before: Room | null,
  limits: { concurrency: number; cacheTokens: number; context: number },
): Room {
  const { concurrency, cacheTokens, context } = limits;
  if (before && tokens <= before.slotTokens) return before;
  const wanted = Math.max(tokens, LEAST_GROWTH * (before?.slotTokens ?? 0));
  const slotTokens = Math.min(
    PAGE_TOKENS * Math.ceil(wanted / PAGE_TOKENS),
    context,
  );
  const fitting = Math.max(1, Math.floor(cacheTokens / slotTokens));
  return { slots: Math.min(concurrency, fitting), slotTokens };
}
