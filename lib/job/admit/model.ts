/** The models and adapters that a submitted job may name. */

import { dirname, isAbsolute, resolve } from "node:path";
import { printable, show } from "../../data/values.ts";
import { HUB_ID, REVISION } from "../../model/locate.ts";
import type { Problem } from "../problems.ts";
import type { Job } from "../schema.ts";
import { sharedFile } from "./files.ts";
import { AdmissionError, problem, type Registry } from "./registry.ts";

/** Of a Hub id or a revision, each of which becomes a file's name. */
const MAX_HUB_NAME = 200;

export function modelProblems(
  { name, revision }: Job["model"],
  allowed: string[],
): Problem[] {
  const problems: Problem[] = [];
  if (!allowed.some((entry) => admitsName(entry, name))) {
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

export function admitsName(entry: string, name: string): boolean {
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

export function isHubName(name: string, form: RegExp): boolean {
  return (
    name.length <= MAX_HUB_NAME && form.test(name) && /^[!-~]+$/.test(name)
  );
}
