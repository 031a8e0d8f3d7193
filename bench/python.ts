/**
 * The Python that runs TRL, transformers and PEFT for the benchmark and the
 * oracle: `COHORT_PYTHON`, or a virtual environment of the pinned versions that
 * is made in the cache on first use. Cohort itself needs no Python.
 */

import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CohortError, messageOf } from "../lib/errors.ts";
import { packageRoot } from "../lib/package.ts";
import { cacheFolder } from "../lib/setup/cache.ts";
import { withLock } from "../lib/setup/lock.ts";
import { runProcess } from "./process.ts";

const REQUIREMENTS = join(packageRoot, "bench", "requirements.txt");
const PRINT_VERSIONS = `
import json, sys
from importlib.metadata import version
print(json.dumps({name: version(name) for name in sys.argv[1:]}))`;

export interface Python {
  program: string;
  /** What is installed of each package in the requirements file. */
  versions: Record<string, string>;
}

export async function ensurePython(): Promise<Python> {
  const requirements = readFileSync(REQUIREMENTS, "utf8");
  const names = requirements.match(/^[\w-]+(?===)/gm) ?? [];
  try {
    const program =
      process.env.COHORT_PYTHON || (await ensureEnvironment(requirements));
    const args = ["-c", PRINT_VERSIONS, ...names];
    const { stdout } = await runProcess(program, args);
    return { program, versions: JSON.parse(stdout) };
  } catch (error) {
    throw new CohortError(
      `Python could not be set up: ${messageOf(error)}\nInstall Python 3.11 or later with venv, or set COHORT_PYTHON to an interpreter that has the packages in ${REQUIREMENTS}.`,
    );
  }
}

async function ensureEnvironment(requirements: string): Promise<string> {
  const hash = createHash("sha256").update(requirements).digest("hex");
  const folder = join(cacheFolder(), "python", hash.slice(0, 12));
  const program = join(folder, "bin", "python");
  // An environment cannot be moved into place, so a marker says that it is whole.
  const marker = join(folder, "installed");
  await withLock(`${folder}.lock`, async () => {
    if (existsSync(marker)) return;
    console.error(`Installing PyTorch and TRL in ${folder}`);
    await runProcess("python3", ["-m", "venv", "--clear", folder]);
    await runProcess(program, ["-m", "pip", "install", "-r", REQUIREMENTS]);
    writeFileSync(marker, requirements);
  });
  return program;
}
