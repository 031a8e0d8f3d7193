/** What starts the process for a user's file. Each throws if it plainly cannot run. */

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError } from "../../errors.ts";
import { packageRoot } from "../../package.ts";
import { nodeHost } from "../../plugins/host-process.ts";
import { fileFault, moduleFault } from "../../plugins/source.ts";
import { onPath } from "../../programs.ts";

export function moduleCommand(path: string): string[] {
  const fault = moduleFault(path, ", or a Python one (.py)");
  if (fault) throw new InputError(fault);
  return nodeHost("lib/rewards/hosts/module");
}

export function pythonCommand(path: string): string[] {
  const fault = fileFault(path);
  if (fault) throw new InputError(fault);
  const host = join(packageRoot, "lib/rewards/hosts/python_host.py");
  return [pythonFor(path), "-uB", host];
}

/** COHORT_PYTHON, the active environment, a `.venv` beside the file, or PATH's. */
function pythonFor(path: string): string {
  const { COHORT_PYTHON, VIRTUAL_ENV } = process.env;
  const environments = [VIRTUAL_ENV || [], join(dirname(path), ".venv")].flat();
  const candidates = COHORT_PYTHON
    ? [COHORT_PYTHON, ...onPath(COHORT_PYTHON)]
    : [
        ...environments.map((folder) => join(folder, "bin/python")),
        ...onPath("python3"),
        ...onPath("python"),
      ];
  const found = candidates.find(existsSync);
  if (found) return found;
  throw new InputError(
    COHORT_PYTHON
      ? `COHORT_PYTHON is ${COHORT_PYTHON}, which does not exist.`
      : "there is no python3 on PATH. Name an interpreter in COHORT_PYTHON.",
  );
}
