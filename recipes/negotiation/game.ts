/** Whole games, each from the start of its row's topic. */

import {
  defineEnvironment,
  type StepResult,
} from "../../lib/environments/define.ts";
import { readAction } from "./actions.ts";
import { promptOf } from "./prompt.ts";
import { reset, step } from "./rules.ts";

/** `final` is the submitted document's score, and `moves` the sum of the others. */
export const game = defineEnvironment({
  rewards: ["final", "moves"],
  create({ row, prompt }) {
    let state = reset(typeof row.topic === "string" ? row.topic : prompt);
    return {
      reset: () => promptOf(state),
      step({ text }): StepResult {
        const { state: next, score, done } = step(state, readAction(text));
        state = next;
        return done
          ? { rewards: { final: score }, done }
          : { rewards: { moves: score }, observation: promptOf(state) };
      },
    };
  },
});
