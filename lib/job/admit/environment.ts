/** The environments that a submitted job may name. */

import { ENVIRONMENTS } from "../../../recipes/environments.ts";
import { show } from "../../data/values.ts";
import type { Problem } from "../problems.ts";
import type { Job } from "../schema.ts";
import { pluginProblems } from "./files.ts";
import { admitsName } from "./names.ts";
import { problem, type Registry, serverProblems } from "./registry.ts";

/** A new type does not compile without a case. */
export function environmentProblems(
  { environment }: Job,
  registry: Registry,
): Problem[] {
  if (!environment) return [];
  switch (environment.type) {
    case "calculator":
    case "python":
      return [];
    case "module":
      return pluginProblems(
        environment.path,
        ["environment", "path"],
        registry,
      );
    case "recipe": {
      const needs = ENVIRONMENTS[environment.name]?.needs?.(
        environment.options,
      );
      return (needs ?? []).flatMap((need) => {
        const path = ["environment", "options", ...need.path];
        if ("server" in need)
          return serverProblems(need.server, path, registry);
        if (admitsName(registry.models, need.model)) return [];
        const fault = `is ${show(need.model)}, which this cluster does not admit.`;
        return [problem(path, fault)];
      });
    }
  }
}
