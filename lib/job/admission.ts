/**
 * Submitting a job is not running code. A submitted job may name only its team's
 * uploads, and the files, plug-ins and models that the operator has registered.
 *
 * An admitted job is portable: it holds those names, and no path of one machine
 * apart from a model's folder. A refusal depends on nothing outside the registered
 * folders, so it does not tell what else the server holds.
 */

import { isMapping, show } from "../data/values.ts";
import { dataProblems, placeData } from "./admit/data.ts";
import { modelProblems } from "./admit/model.ts";
import { AdmissionError, problem, type Registry } from "./admit/registry.ts";
import { rewardProblems } from "./admit/rewards.ts";
import { excessDemands } from "./demands.ts";
import { portableOptions, recipeNames } from "./load.ts";
import { problemsOf } from "./problems.ts";
import { type Job, jobSchema } from "./schema.ts";
import { checkNesting } from "./yaml.ts";

export { AdmissionError, type Registry };

export function admitJob(
  input: unknown,
  team: string,
  registry: Registry,
): Job {
  const job = parsed(input);
  const problems = [
    ...modelProblems(job.model, registry.models ?? ["*"]),
    ...dataProblems(job, team, registry),
    ...job.rewards.flatMap((reward, index) =>
      rewardProblems(reward, index, registry),
    ),
    ...excessDemands(job),
  ];
  if (problems.length > 0) throw new AdmissionError(problems);
  return job;
}

/** An admitted job, with its files as this machine has them. */
export function placeJob(job: Job, team: string, registry: Registry): Job {
  return placeData(job, team, registry);
}

function parsed(input: unknown): Job {
  if (!isMapping(input)) {
    const message = `A job is a mapping of options, not ${show(input)}.`;
    throw new AdmissionError([{ path: [], message }]);
  }
  checkNesting(input, "The job");
  const recipes: unknown[] = recipeNames();
  if (input.extends !== undefined && !recipes.includes(input.extends)) {
    const fault = `must name a recipe (${recipes.join(", ")}), not ${show(input.extends)}.`;
    throw new AdmissionError([problem(["extends"], fault)]);
  }
  const options = portableOptions(input);
  const result = jobSchema.safeParse(options);
  if (result.success) return result.data;
  throw new AdmissionError(problemsOf(result.error, options));
}
