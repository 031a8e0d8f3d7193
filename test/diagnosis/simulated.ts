/** Step lines of a sound run, with the noise that sampling gives them. */

import { range, sum } from "../../lib/arrays.ts";
import { randomStream } from "../../lib/random.ts";
import { jobWith } from "../algorithms/job.ts";

export const JOB = jobWith({ batch: { prompts: 8, replies: 8 } });

/** Prompts differ in how hard and how long they are. Nothing changes with time. */
export function* steadyRun(seed, steps, changeAt = (_step) => ({})) {
  const random = randomStream(seed);
  const normal = () =>
    Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const mean = (values) => sum(values) / values.length;
  const shareOf8 = (chance) => mean(range(8).map(() => +(random() < chance)));
  for (let step = 1; step <= steps; step++) {
    const right = range(8).map(() =>
      shareOf8(Math.sin((Math.PI / 2) * random()) ** 2),
    );
    const [easy, hard] = [1, 0].map((all) =>
      mean(right.map((share) => +(share === all))),
    );
    yield {
      step,
      stepsLeft: steps - step,
      groups: 8,
      replies: 64,
      reward: mean(right),
      accuracy: mean(right),
      flatShare: easy + hard,
      tooEasyShare: easy,
      tooHardShare: hard,
      cutOffShare: shareOf8(0.2),
      rewardErrors: 8 * +(random() < 0.2),
      unscored: 0,
      replyTokens: 100 * Math.exp(0.3 * normal()),
      samplerEntropy: 0.4 * Math.exp(0.3 * normal()),
      gradNorm: Math.exp(0.5 * normal()),
      kl: 0.1 * Math.exp(normal()),
      logprobGapMean: 0.02 * Math.exp(0.3 * normal()),
      applied: true,
      ...changeAt(step),
    };
  }
}
