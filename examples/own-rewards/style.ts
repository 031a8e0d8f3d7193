import { defineReward } from "cohort-rl";

/** For each reply, with parts and a reason. */
export default defineReward(({ reply, options }) => {
  const sentences = reply.split(/[.!?]\s+\S/).length;
  const brief = sentences <= Number(options?.maxSentences ?? 1);
  const showsSum = /\d ?[-+*x] ?\d+ ?=/.test(reply);
  return {
    score: (Number(brief) + Number(showsSum)) / 2,
    parts: { brief, showsSum },
    reason: showsSum ? undefined : "no sum",
  };
});

/** For the whole group: 1 for its shortest replies. */
export const shortest = defineReward({
  group(inputs) {
    const least = Math.min(...inputs.map(({ reply }) => reply.length));
    return inputs.map(({ reply }) => reply.length === least);
  },
});
