import { defineReward } from "cohort-rl";

/** 1 for a finished reply that ends like "12 apples.", by the row's `unit`. */
export default defineReward(({ reply, finished, row }) => {
  const lastWord = /\d (\w+)\.?$/.exec(reply.trimEnd())?.[1];
  return finished && lastWord === row.unit;
});
