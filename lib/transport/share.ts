import type { QueueDepth } from "./transport.ts";

/**
 * The most rollouts of a line that one worker may take at once. Those that are
 * held count too, so that the last worker to ask gets as many as the first.
 */
export function shareOf(
  { waiting, held }: QueueDepth,
  workers: number,
): number {
  return Math.ceil((waiting + held) / Math.max(workers, 1));
}

/** So many are waiting that one worker may take a batch early at no other's cost. */
export function hasSpare(
  { waiting }: QueueDepth,
  workers: number,
  limit: number,
): boolean {
  return waiting >= Math.max(workers, 1) * limit;
}
