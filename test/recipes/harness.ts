/** A recipe's rewards and rows, reached by name as a job reaches them. */

import { afterAll } from "vitest";
import { loadJob } from "../../lib/job/load.ts";
import { CONVERTERS } from "../../recipes/converters.ts";
import { GENERATORS } from "../../recipes/generators.ts";
import { createGrader } from "../../services/grader/grader.ts";

/** Grades one reply with the rewards of `recipe`. */
export function graderOf(recipe) {
  const { rewards } = loadJob(recipe);
  const grader = createGrader();
  afterAll(() => grader.close());
  return async (text, gold = null, columns = {}) => {
    const row = { messages: [], gold, columns, place: "a test" };
    const replies = [{ text, finished: true }];
    const [grade] = await grader.grade({ rewards, row, replies });
    return grade;
  };
}

export async function generated(name, options = {}, request = {}) {
  const generator = await GENERATORS[name]();
  return [
    ...generator.rows({
      split: "train",
      seed: 0,
      system: null,
      file: null,
      ...request,
      options: generator.options.parse(options),
    }),
  ];
}

export async function converted(name, row, system = null) {
  return (await CONVERTERS[name]())(row, { system });
}
