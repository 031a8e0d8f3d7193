/** The models and adapters that a submitted job may name. */

import { dirname, isAbsolute } from "node:path";
import { show } from "../../data/values.ts";
import type { Problem } from "../problems.ts";
import type { Job } from "../schema.ts";
import { sharedFile } from "./files.ts";
import { admitsName, admitted, revisionProblems } from "./names.ts";
import { AdmissionError, problem, type Registry } from "./registry.ts";

export function modelProblems(
  { name, revision }: Job["model"],
  { models }: Registry,
): Problem[] {
  const problems: Problem[] = [];
  if (!admitsName(models, name)) {
    const fault = `is ${show(name)}, which this cluster does not train. It admits: ${admitted(models) || "no model"}.`;
    problems.push(problem(["model", "name"], fault));
  }
  if (revision !== null && isAbsolute(name)) {
    const fault = "is for a Hub id, and a folder has none. Remove it.";
    return [...problems, problem(["model", "revision"], fault)];
  }
  return [...problems, ...revisionProblems(revision, ["model", "revision"])];
}

export function adapterProblems(
  lora: Job["lora"],
  registry: Registry,
): Problem[] {
  if (!lora?.from || adapterFolder(lora.from, registry)) return [];
  const fault = `is ${show(lora.from)}, which is not an adapter that the operator has registered. Ask for its folder to be put in COHORT_FILES_DIR, and give its name within that folder.`;
  return [problem(["lora", "from"], fault)];
}

/** With the folder of `lora.from` as this machine has it. */
export function placeAdapter(
  lora: Job["lora"],
  registry: Registry,
): Job["lora"] {
  if (!lora?.from) return lora;
  const from = adapterFolder(lora.from, registry);
  if (!from) throw new AdmissionError(adapterProblems(lora, registry));
  return { ...lora, from };
}

function adapterFolder(name: string, registry: Registry): string | null {
  const config = sharedFile(`${name}/adapter_config.json`, registry);
  return config && dirname(config);
}
