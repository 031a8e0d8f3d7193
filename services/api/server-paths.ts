/** Takes the server's folders out of messages that were written for its own disk. */

import { resolve } from "node:path";
import type { Registry } from "../../lib/job/admission.ts";

// A learner may mount the store elsewhere, so these go by what is inside it.
const BEFORE = String.raw`(?<![^\s"'(])[^\s"'(]*`;
const UPLOAD_FOLDER = new RegExp(`${BEFORE}/data-[0-9a-f]{20}/file/`, "g");
const RUN_FOLDER = new RegExp(`${BEFORE}/job-[0-9a-f]{20}/run\\b(/?)`, "g");

export function withoutPaths(text: string, registry: Registry): string {
  const { dataFolder, filesFolder, pluginsFolder } = registry;
  const prefixes = [dataFolder, filesFolder, pluginsFolder]
    .flatMap((folder) => (folder ? [`${resolve(folder)}/`] : []))
    .sort((a, b) => b.length - a.length);
  return prefixes
    .reduce((rest, prefix) => rest.replaceAll(prefix, ""), text)
    .replace(UPLOAD_FOLDER, "")
    .replace(RUN_FOLDER, (_, slash) => (slash ? "" : "the run folder"));
}

/** For a sample, whose `error` is what a reward threw. */
export function withPlainError<Graded extends { error?: string }>(
  graded: Graded,
  registry: Registry,
): Graded {
  if (graded.error === undefined) return graded;
  return { ...graded, error: withoutPaths(graded.error, registry) };
}
