/** Finds before step 1 the rows that a reward would fail on, whatever the reply. */

import type { Row } from "../data/rows.ts";
import { InputError, messageOf } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import { goldLetter } from "./built-in/choice.ts";
import { testsOf } from "./code/tests.ts";

export function checkGradable(
  { gold, columns, place }: Row,
  rewards: Job["rewards"],
): void {
  try {
    for (const reward of rewards) {
      if (reward.type === "code") {
        testsOf({ row: columns, gold }, reward.testsColumn);
      } else if (reward.type === "choice" && gold !== null) {
        goldLetter(gold, columns, reward);
      }
    }
  } catch (error) {
    throw new InputError(`${place}: ${messageOf(error)}`);
  }
}
