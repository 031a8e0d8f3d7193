/** Opens the environment that a job names, and keeps it between batches. */

import { ENVIRONMENTS } from "../../recipes/environments.ts";
import { show } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { registeredFile } from "../job/registered.ts";
import type { Job } from "../job/schema.ts";
import type { Grader } from "../rewards/grading.ts";
import { localServers, type Servers } from "../servers/registry.ts";
import type { Environment } from "./define.ts";
import { instantiate, type OpenEnvironment } from "./instance.ts";
import { EnvironmentModule } from "./module/environment-module.ts";
import { calculatorTool } from "./tools/calculator.ts";
import { pythonTool } from "./tools/python.ts";

type Settings = NonNullable<Job["environment"]>;

/** On a cluster, all that a job may reach. */
export interface Operator {
  pluginsFolder: string | null;
  servers: Servers;
  /** The variables of a module's process. */
  env?: NodeJS.ProcessEnv;
}

interface Entry {
  opening: Promise<OpenEnvironment>;
  users: number;
  quiet?: NodeJS.Timeout;
}

/** Long enough to outlast a step, since an environment may have models to load. */
const QUIET_MS = 600_000;
const MAX_IDLE = 4;

export class Environments {
  readonly #operator: Operator | undefined;
  /** By their settings. The most recently used comes last. */
  readonly #entries = new Map<string, Entry>();

  /** Without an operator, a job is the user's own, and may name any file. */
  constructor(operator?: Operator) {
    this.#operator = operator;
  }

  /** Rejects with an `InputError` if the job's episodes cannot be played. */
  async check(job: Job, grader: Pick<Grader, "run">): Promise<void> {
    const { environment, rewards } = job;
    if (!environment) return;
    const names = await this.use(environment, async (open) => open.rewards);
    for (const { type, name } of rewards) {
      if (type !== "environment" || names.includes(name)) continue;
      throw new InputError(
        `rewards names the environment's ${show(name)}, but its rewards are: ${names.join(", ") || "none"}.`,
      );
    }
    await checkSandbox(job, grader);
  }

  async use<Result>(
    settings: Settings,
    work: (environment: OpenEnvironment) => Promise<Result>,
  ): Promise<Result> {
    const key = JSON.stringify(settings);
    const entry = this.#entries.get(key) ?? {
      opening: this.#open(settings),
      users: 0,
    };
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    clearTimeout(entry.quiet);
    entry.users++;
    const environment = await entry.opening.catch((error) => {
      if (this.#entries.get(key) === entry) this.#entries.delete(key);
      throw error;
    });
    try {
      return await work(environment);
    } finally {
      if (--entry.users === 0) this.#rest(key, entry);
    }
  }

  /** It does not wait for one that is opening, which is closed once it is open. */
  close(): void {
    for (const key of this.#entries.keys()) this.#drop(key);
  }

  #rest(key: string, entry: Entry): void {
    entry.quiet = setTimeout(() => this.#drop(key), QUIET_MS).unref();
    const idle = [...this.#entries].filter(([, { users }]) => users === 0);
    for (const [old] of idle.slice(0, -MAX_IDLE)) this.#drop(old);
  }

  #drop(key: string): void {
    const entry = this.#entries.get(key);
    this.#entries.delete(key);
    clearTimeout(entry?.quiet);
    entry?.opening.then((open) => open.close()).catch(() => {});
  }

  async #open(settings: Settings): Promise<OpenEnvironment> {
    switch (settings.type) {
      case "calculator":
        return inProcess({ tools: [calculatorTool] });
      case "python":
        return inProcess({ tools: [pythonTool(settings.timeoutSeconds)] });
      case "module":
        return EnvironmentModule.open({
          path: this.#file(settings.path),
          timeoutSeconds: settings.timeoutSeconds,
          env: this.#operator?.env,
        });
      case "recipe": {
        const recipe = ENVIRONMENTS[settings.name];
        if (!recipe) {
          throw new InputError(`No recipe is named ${show(settings.name)}.`);
        }
        const servers = this.#operator?.servers ?? localServers();
        const options = recipe.options.parse(settings.options);
        return inProcess(await recipe.open(options, servers));
      }
    }
  }

  #file(path: string): string {
    if (!this.#operator) return path;
    const file = registeredFile(this.#operator.pluginsFolder, path);
    if (file) return file;
    throw new InputError(
      `The environment ${show(path)} is not in this worker's COHORT_PLUGINS_DIR.`,
    );
  }
}

/** Rejects with an `InputError` if the job's episodes need one, and there is none. */
export async function checkSandbox(
  { environment }: Job,
  grader: Pick<Grader, "run">,
): Promise<void> {
  if (environment && isSandboxed(environment)) {
    await grader.run({ language: "python", source: "" });
  }
}

function inProcess(
  environment: Environment & { close?(): Promise<void> },
): OpenEnvironment {
  return {
    rewards: environment.rewards ?? [],
    instantiate: (setting, means) => instantiate(environment, setting, means),
    close: async () => environment.close?.(),
  };
}

function isSandboxed(settings: Settings): boolean {
  return settings.type === "recipe"
    ? ENVIRONMENTS[settings.name]?.sandboxed === true
    : settings.type === "python";
}
