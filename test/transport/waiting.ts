import { expect } from "vitest";

export const never = new AbortController().signal;

/** Polls for long enough that a loaded machine does not matter. */
export const eventually = (read) =>
  expect.poll(read, { timeout: 60_000, interval: 20 });

export const idsOf = ({ rollouts }) => rollouts.map(({ id }) => id);

export const surveyOf = async (channel) =>
  Object.fromEntries(await channel.survey());

export async function takeOutcomes(channel, count) {
  const outcomes = [];
  while (outcomes.length < count) outcomes.push(...(await channel.take(never)));
  return outcomes;
}
