/** The environments that a submitted job may name. */

import { ENVIRONMENTS } from "../../../recipes/environments.ts";
import { show } from "../../data/values.ts";
import type { Problem } from "../problems.ts";
import { registeredFile } from "../registered.ts";
import type { Job } from "../schema.ts";
import { modelProblems } from "./model.ts";
import { problem, type Registry, serverProblems } from "./registry.ts";

/** A new type does not compile without a case. */
export function environmentProblems(
  { environment, model }: Job,
  registry: Registry,
): Problem[] {
  if (!environment) return [];
  switch (environment.type) {
    case "calculator":
    case "python":
      return [];
    case "module": {
      if (registeredFile(registry.pluginsFolder, environment.path)) return [];
      const fault = `is ${show(environment.path)}, which is not a plug-in that the operator has registered. A submitted job cannot bring code: ask for the file to be put in COHORT_PLUGINS_DIR, and give its name within that folder.`;
      return [problem(["environment", "path"], fault)];
    }
    case "recipe": {
      const needs = ENVIRONMENTS[environment.name]?.needs?.(
        environment.options,
      );
      return (needs ?? []).flatMap((need) => {
        const path = ["environment", "options", ...need.path];
        if ("server" in need)
          return serverProblems(need.server, path, registry);
        const named = { ...model, name: need.model, revision: null };
        return modelProblems(named, registry.models ?? ["*"]).map(() =>
          problem(
            path,
            `is ${show(need.model)}, which this cluster does not admit.`,
          ),
        );
      });
    }
  }
}
