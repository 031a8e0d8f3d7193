/** Compares jobs, for a report and for the web page. */

import { isMapping } from "../data/values.ts";

/** By dotted path, each job's value as text, or undefined where it is not set. */
export function differingOptions(
  jobs: object[],
): [string, (string | undefined)[]][] {
  const options = jobs.map((job) => new Map(optionsIn(job, "")));
  const paths = new Set(options.flatMap((one) => [...one.keys()]));
  return [...paths].flatMap((path) => {
    const values = options.map((one) => one.get(path));
    return new Set(values).size > 1 ? [[path, values]] : [];
  });
}

/** An option that is not set is the same as one that a job does not have. */
function optionsIn(value: unknown, path: string): [string, string][] {
  if (value === null) return [];
  const hasParts =
    isMapping(value) || (Array.isArray(value) && value.some(isMapping));
  if (!hasParts) {
    return [[path, typeof value === "string" ? value : JSON.stringify(value)]];
  }
  return Object.entries(value).flatMap(([key, part]) =>
    optionsIn(part, path ? `${path}.${key}` : key),
  );
}
