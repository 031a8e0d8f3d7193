/**
 * Submitting a job is not running code. A submitted job may name only its team's
 * uploads, and the files, plug-ins and models that the operator has registered.
 *
 * An admitted job is portable: it holds those names, and no path of one machine
 * apart from a model's folder. A refusal depends on nothing outside the registered
 * folders, so it does not tell what else the server holds.
 */

import { isMapping, show } from "../data/values.ts";
import { poolProblems } from "../pools/pool.ts";
import { NO_SERVERS } from "../servers/registry.ts";
import { dataProblems, placeData } from "./admit/data.ts";
import { environmentProblems } from "./admit/environment.ts";
import { loggerProblems } from "./admit/loggers.ts";
import { adapterProblems, modelProblems, placeAdapter } from "./admit/model.ts";
import { AdmissionError, problem, type Registry } from "./admit/registry.ts";
import { rewardProblems } from "./admit/rewards.ts";
import { withDependentDefaults } from "./consistency.ts";
import { excessDemands } from "./demands.ts";
import { portableOptions } from "./load.ts";
import { type Problem, problemsOf } from "./problems.ts";
import { recipeChoices, recipeNames } from "./recipes.ts";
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
    ...modelProblems(job.model, registry),
    ...adapterProblems(job.lora, registry),
    ...templateProblems(job.template),
    ...dataProblems(job, team, registry),
    ...job.rewards.flatMap((reward, index) =>
      rewardProblems(reward, index, registry),
    ),
    ...environmentProblems(job, registry),
    ...poolProblems(job, registry.servers ?? NO_SERVERS),
    ...loggerProblems(job.loggers, registry),
    ...excessDemands(job),
  ];
  if (problems.length > 0) throw new AdmissionError(problems);
  return job;
}

/** An admitted job, with its files as this machine has them. */
export function placeJob(job: Job, team: string, registry: Registry): Job {
  const lora = placeAdapter(job.lora, registry);
  return { ...placeData(job, team, registry), lora };
}

function templateProblems({ path }: Job["template"]): Problem[] {
  const fault =
    "is not read on a cluster. Give the template as template.text, as cohort submit does.";
  return path === null ? [] : [problem(["template", "path"], fault)];
}

function parsed(input: unknown): Job {
  if (!isMapping(input)) {
    const message = `A job is a mapping of options, not ${show(input)}.`;
    throw new AdmissionError([{ path: [], message }]);
  }
  checkNesting(input, "The job");
  const recipes: unknown[] = recipeNames();
  if (input.extends !== undefined && !recipes.includes(input.extends)) {
    const fault = `must name a recipe (${recipeChoices(input.extends)}), not ${show(input.extends)}.`;
    throw new AdmissionError([problem(["extends"], fault)]);
  }
  const options = portableOptions(input);
  const result = jobSchema.safeParse(withDependentDefaults(options));
  if (result.success) return result.data;
  throw new AdmissionError(problemsOf(result.error, options));
}
