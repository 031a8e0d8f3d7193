/** Rewards for a model of random weights. The job's `options.kind` picks one. */

const letters = (text) =>
  text.replace(/[^a-z]/g, "").length / Math.max(text.length, 1);

/** From 0 to 1, and of no pattern that a model could learn. */
const noise = (ids) =>
  ids.reduce((hash, id) => (hash * 7919 + id + 1) % 10007, 1) / 10007;

const KINDS = {
  letters: ({ reply }) => letters(reply),
  noise: ({ ids }) => noise(ids),
  half: () => 0.5,
  always: () => 1,
  seldom: ({ ids }) => noise(ids) < 0.1,
  "few-letters": ({ reply }) => letters(reply) < 0.5,
  "first-token": ({ ids }) => ids.filter((id) => id === ids[0]).length / 10,
  "by-row": ({ ids, row }) => row.least + noise(ids) * (row.most - row.least),
  flaky({ ids, reply }) {
    if (noise(ids) < 0.4) throw new Error("The judge is busy.");
    return letters(reply);
  },
};

export default (input) => KINDS[input.options.kind](input);
