/** A command to suggest, which the user can paste into their shell. */

import { packageRoot } from "../../lib/package.ts";

/** `cohort` with these words, started as this process was. */
export function commandLine(
  words: string[],
  variables: NodeJS.ProcessEnv = process.env,
): string {
  return [launcher(variables), ...words.map(shellWord)].join(" ");
}

function launcher(variables: NodeJS.ProcessEnv): string {
  const { npm_lifecycle_event: script, npm_package_name: owner } = variables;
  if (script === "start" && owner === "cohort-rl") return "npm start --";
  // Only npm puts a project's commands on the PATH.
  const { npm_config_local_prefix: project } = variables;
  const isLocal = project && packageRoot.startsWith(`${project}/`);
  return isLocal ? "npx cohort" : "cohort";
}

/** As one word of a shell's command line. */
function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word)
    ? word
    : `'${word.replaceAll("'", "'\\''")}'`;
}
