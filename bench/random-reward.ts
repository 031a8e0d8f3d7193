/** Seeded noise, so that no group is flat and every reply is trained on. */

import { deriveSeed, randomStream } from "../lib/random.ts";
import { defineReward } from "../lib/rewards/define.ts";

export default defineReward({
  group: (inputs) =>
    inputs.map(({ prompt }, index) =>
      randomStream(deriveSeed(0, prompt, index))(),
    ),
});
