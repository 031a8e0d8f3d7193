import { defineReward } from "cohort-rl";

export default defineReward(({ reply }) => 1 / (1 + reply.length));
