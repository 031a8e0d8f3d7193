import { train } from "cohort-rl";

const summary = await train(
  {
    extends: "quickstart",
    rewards: ["./brevity.ts"],
    steps: 1,
    batch: { prompts: 2, replies: 4 },
    eval: { limit: 2 },
  },
  { out: "runs/own reward" },
);
console.log(summary.steps);
