import { defineEnvironment } from "cohort-rl";

/** Find a number from the hints "higher" and "lower", in as few guesses as can be. */
export default defineEnvironment({
  rewards: ["found", "guesses"],
  create({ row, random }) {
    const most = Number(row.most);
    const secret = 1 + Math.floor(random() * most);
    return {
      reset: () => `Guess my number, from 1 to ${most}.`,
      step({ text }) {
        const guess = Number(/\d+/.exec(text)?.[0]);
        if (guess === secret) {
          return { done: true, rewards: { found: 1, guesses: 1 } };
        }
        const hint = guess < secret ? "Higher." : "Lower.";
        const observation = Number.isNaN(guess) ? "Give a number." : hint;
        return { observation, rewards: { guesses: 1 } };
      },
    };
  },
});
