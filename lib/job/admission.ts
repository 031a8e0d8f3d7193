/**
 * Submitting a job is not running code. A submitted job may name only its team's
 * uploads, and the files, plug-ins and models that the operator has registered.
 *
 * An admitted job is portable: it holds those names, and no path of one machine
 * apart from a model's folder. A refusal depends on nothing outside the registered
 * folders, so it does not tell what else the server holds.
 */

import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join, resolve, sep } from "node:path";
import { isMapping, printable, show } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { HUB_ID, REVISION } from "../model/locate.ts";
import { DatasetStore, UPLOAD } from "../store/datasets.ts";
import { excessDemands } from "./demands.ts";
import type { OptionPath } from "./layers.ts";
import { portableOptions, recipeNames } from "./load.ts";
import { type Problem, problemsOf } from "./problems.ts";
import { registeredFile } from "./registered.ts";
import {
  type DataSource,
  type Job,
  jobSchema,
  type RewardSettings,
} from "./schema.ts";
import { checkNesting } from "./yaml.ts";

export interface Registry {
  /** The run store, which holds the uploads. */
  dataFolder: string;
  pluginsFolder: string | null;
  filesFolder: string | null;
  /** Hub ids, `org/*`, `*` and absolute folders. Null admits any Hub id. */
  models: string[] | null;
}

export class AdmissionError extends InputError {
  override name = "AdmissionError";
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    super(problems.map(({ message }) => message).join("\n"));
    this.problems = problems;
  }
}

const SPLITS = ["train", "eval"] as const;
/** Of a Hub id or a revision, each of which becomes a file's name. */
const MAX_HUB_NAME = 200;

export function admitJob(
  input: unknown,
  team: string,
  registry: Registry,
): Job {
  const job = parsed(input);
  const problems = [
    ...modelProblems(job.model, registry.models ?? ["*"]),
    ...SPLITS.flatMap((split) => {
      const source = job.data[split];
      return source && !placed(source, team, registry)
        ? [unregistered(source, split)]
        : [];
    }),
    ...job.rewards.flatMap((reward, index) =>
      rewardProblems(reward, index, registry),
    ),
    ...excessDemands(job),
  ];
  if (problems.length > 0) throw new AdmissionError(problems);
  return job;
}

/** An admitted job, with its data files as this machine has them. */
export function placeJob(job: Job, team: string, registry: Registry): Job {
  const place = (source: DataSource, split: string): DataSource => {
    const found = placed(source, team, registry);
    if (!found) throw new AdmissionError([unregistered(source, split)]);
    return found;
  };
  const train = place(job.data.train, "train");
  const heldOut = job.data.eval && place(job.data.eval, "eval");
  return { ...job, data: { ...job.data, train, eval: heldOut } };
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

/** Null if the team may not use it. A new type does not compile without a case. */
function placed(
  source: DataSource,
  team: string,
  { dataFolder, filesFolder }: Registry,
): DataSource | null {
  switch (source.type) {
    case "generator":
      return source;
    case "file": {
      const uploads = new DatasetStore(dataFolder);
      if (source.path.startsWith(UPLOAD)) {
        const upload = uploads.get(team, source.path.slice(UPLOAD.length));
        return upload && { ...source, path: uploads.file(upload) };
      }
      const path = registeredFile(filesFolder, source.path);
      // The run store may lie inside that folder, and holds other teams' files.
      return path && !inRunStore(path, dataFolder) ? { ...source, path } : null;
    }
  }
}

function inRunStore(realPath: string, dataFolder: string): boolean {
  return ["jobs", "datasets"]
    .map((name) => join(dataFolder, name))
    .some(
      (top) => existsSync(top) && realPath.startsWith(realpathSync(top) + sep),
    );
}

function unregistered(source: DataSource, split: string): Problem {
  const name = "path" in source ? source.path : source.type;
  return problem(
    ["data", split, "path"],
    `is ${show(name)}, which is neither an upload of your team nor a file that the operator has registered. Upload the file (cohort submit does, or POST /v1/datasets) and give the path that comes back.`,
  );
}

/** A new type does not compile without a case. */
function rewardProblems(
  reward: RewardSettings,
  index: number,
  { pluginsFolder }: Registry,
): Problem[] {
  switch (reward.type) {
    case "number":
      return [];
    case "module": {
      if (registeredFile(pluginsFolder, reward.path)) return [];
      const fault = `is ${show(reward.path)}, which is not a plug-in that the operator has registered. A submitted job cannot bring code: ask for the file to be put in COHORT_PLUGINS_DIR, and give its name within that folder.`;
      return [problem(["rewards", index, "path"], fault)];
    }
  }
}

function modelProblems(
  { name, revision }: Job["model"],
  allowed: string[],
): Problem[] {
  const problems: Problem[] = [];
  if (!allowed.some((entry) => admitsModel(entry, name))) {
    const list = allowed.map((entry) => (entry === "*" ? "any Hub id" : entry));
    const fault = `is ${show(name)}, which this cluster does not train. It admits: ${printable(list.join(", ")) || "no model"}.`;
    problems.push(problem(["model", "name"], fault));
  }
  if (revision !== null && isAbsolute(name)) {
    const fault = "is for a Hub id, and a folder has none. Remove it.";
    problems.push(problem(["model", "revision"], fault));
  } else if (revision !== null && !isHubName(revision, REVISION)) {
    const fault = `must be a branch, tag or commit, not ${show(revision)}.`;
    problems.push(problem(["model", "revision"], fault));
  }
  return problems;
}

function admitsModel(entry: string, name: string): boolean {
  if (isAbsolute(entry)) {
    // Not by resolving `name`, since `..` after a link leads elsewhere.
    return [entry, resolve(entry), `${resolve(entry)}/`].includes(name);
  }
  if (!isHubName(name, HUB_ID)) return false;
  const [wanted, given] = [entry.toLowerCase(), name.toLowerCase()];
  return /^(.+\/)?\*$/.test(wanted)
    ? given.startsWith(wanted.slice(0, -1))
    : given === wanted;
}

function isHubName(name: string, form: RegExp): boolean {
  return (
    name.length <= MAX_HUB_NAME && form.test(name) && /^[!-~]+$/.test(name)
  );
}

function problem(path: OptionPath, fault: string): Problem {
  return { path, message: `${path.join(".")} ${fault}` };
}
