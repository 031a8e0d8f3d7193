/** What the search asks of a teacher, and the one that needs no model. */

import { CohortError } from "../../lib/errors.ts";
import type { Proposal } from "./tree.ts";

/** A row of HumanEval. */
export interface Problem {
  prompt: string;
  test: string;
  entry_point: string;
  canonical_solution?: string;
}

/** `prefix` is the start of the solution, which follows the problem's prompt. */
export interface Teacher {
  propose(
    problem: Problem,
    prefix: string,
    signal: AbortSignal,
  ): Promise<Proposal>;
  /** The whole solution, with its prefix. */
  complete(
    problem: Problem,
    prefix: string,
    seed: number,
    signal: AbortSignal,
  ): Promise<string>;
  close?(): Promise<void>;
}

const ENOUGH_CHARACTERS = 4;

/** Spells the known solution, and completes it only from its fourth character. */
export const testTeacher: Teacher = {
  async propose(problem, prefix): Promise<Proposal> {
    const [text = null] = solutionOf(problem).slice(prefix.length);
    return { text, probability: 1 };
  },
  async complete(problem, prefix): Promise<string> {
    return prefix.length >= ENOUGH_CHARACTERS
      ? solutionOf(problem)
      : "    raise NotImplementedError\n";
  },
};

function solutionOf({ canonical_solution }: Problem): string {
  if (canonical_solution !== undefined) return canonical_solution;
  throw new CohortError("a test teacher needs a canonical_solution column.");
}

/** Where a model goes on past the function's body. A server takes only four. */
export const BODY_ENDS = ["\nclass ", "\nif ", "\nprint(", "\n```"];

/** A model that writes its own tests or a main block must not fail for them. */
export function bodyOf(solution: string): string {
  const end = solution.search(/\n(class |if |print\(|assert |```)/);
  return end < 0 ? solution : solution.slice(0, end + 1);
}
