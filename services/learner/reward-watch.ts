/** Tells of a reward's first failure, and stops a job whose reward keeps failing. */

import type { Row } from "../../lib/data/rows.ts";
import { CohortError } from "../../lib/errors.ts";
import type { Group } from "../../lib/transport/messages.ts";

/** A streak this long, in both measures, is not just one awkward prompt. */
const FATAL_STREAK = { replies: 32, groups: 4 };

export class RewardWatch {
  readonly #notify: (message: string) => void;
  #streak = { replies: 0, groups: 0 };
  #lastError: string | null = null;
  #everSucceeded = false;

  constructor(notify: (message: string) => void) {
    this.#notify = notify;
  }

  observe({ replies }: Group, row: Row): void {
    const errors = replies.flatMap(({ grade }) => grade.error ?? []);
    const untold = this.#lastError === null;
    if (errors.length > 0) this.#lastError = `${row.place}: ${errors[0]}`;
    if (untold && errors.length > 0) {
      this.#notify(
        `${this.#lastError}\nA reply whose reward fails is left out of its group, and counted in rewardErrors.`,
      );
    }
    if (errors.length < replies.length) {
      this.#everSucceeded = true;
      this.#streak = { replies: 0, groups: 0 };
      return;
    }
    this.#streak.replies += replies.length;
    this.#streak.groups += 1;
    if (
      this.#streak.replies >= FATAL_STREAK.replies &&
      this.#streak.groups >= FATAL_STREAK.groups
    ) {
      throw this.#failure();
    }
  }

  /** For the end of a step or an evaluation, however few its replies. */
  requireSomeSuccess(): void {
    if (!this.#everSucceeded && this.#lastError) throw this.#failure();
  }

  #failure(): CohortError {
    return new CohortError(
      `The reward failed on ${this.#streak.replies} replies in a row. The last was for ${this.#lastError}`,
    );
  }
}
