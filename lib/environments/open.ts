/** From a job's `environment` to one that can be played. */

import { ENVIRONMENTS } from "../../recipes/environments.ts";
import { show } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { registeredFile } from "../job/registered.ts";
import type { Job } from "../job/schema.ts";
import { localServers, type Servers } from "../servers/registry.ts";
import type { Environment } from "./define.ts";
import { instantiate, type OpenEnvironment } from "./instance.ts";
import { EnvironmentModule } from "./module/environment-module.ts";
import { calculatorTool } from "./tools/calculator.ts";
import { pythonTool } from "./tools/python.ts";

export type Settings = NonNullable<Job["environment"]>;

/** On a cluster, all that a job may reach. */
export interface Operator {
  pluginsFolder: string | null;
  servers: Servers;
  /** The variables of a module's process. */
  env?: NodeJS.ProcessEnv;
}

/** Without an operator, a job is the user's own, and may name any file. */
export async function openEnvironment(
  settings: Settings,
  operator?: Operator,
): Promise<OpenEnvironment> {
  switch (settings.type) {
    case "calculator":
      return inProcess({ tools: [calculatorTool] });
    case "python":
      return inProcess({ tools: [pythonTool(settings.timeoutSeconds)] });
    case "module":
      return EnvironmentModule.open({
        path: operator ? registered(operator, settings.path) : settings.path,
        timeoutSeconds: settings.timeoutSeconds,
        env: operator?.env,
      });
    case "recipe": {
      const recipe = ENVIRONMENTS[settings.name];
      if (!recipe) {
        throw new InputError(`No recipe is named ${show(settings.name)}.`);
      }
      const servers = operator?.servers ?? localServers();
      const options = recipe.options.parse(settings.options);
      return inProcess(await recipe.open(options, servers));
    }
  }
}

export function isSandboxed(settings: Settings): boolean {
  return settings.type === "recipe"
    ? ENVIRONMENTS[settings.name]?.sandboxed === true
    : settings.type === "python";
}

function registered({ pluginsFolder }: Operator, path: string): string {
  const file = registeredFile(pluginsFolder, path);
  if (file) return file;
  throw new InputError(
    `The environment ${show(path)} is not in this worker's COHORT_PLUGINS_DIR.`,
  );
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
