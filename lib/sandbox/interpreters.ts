/** Finds a language's interpreters, and what of the disk each one needs. */

import { execFile } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { InputError } from "../errors.ts";
import { packageRoot } from "../package.ts";
import type { WholeProgram } from "./program.ts";

export interface Interpreter {
  /** Starts the language's runner. */
  command: string[];
  /** Its own files and folders, which need not all exist. */
  paths: string[];
  /** Address space that it reserves and does not fill, such as threads' stacks. */
  reservedMegabytes: number;
}

interface Language {
  /** Names the one interpreter to use. */
  variable: string;
  /** Else the first of these that works in the sandbox is used. */
  usual: string[];
  inspect(program: string): Promise<Interpreter>;
}

const WHERE_PYTHON_IS =
  "import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep='\\n')";

export const INTERPRETERS: Record<WholeProgram["language"], Language> = {
  python: {
    variable: "COHORT_SANDBOX_PYTHON",
    usual: ["/usr/local/bin/python3", "/usr/bin/python3", "python3"],
    async inspect(program): Promise<Interpreter> {
      const [file = "", ...prefixes] = await linesOf(program, [
        "-Ic",
        WHERE_PYTHON_IS,
      ]);
      // A prefix may be a home or a project, so the rest of it stays hidden.
      const paths = prefixes.flatMap((prefix) =>
        ["bin", "lib", "lib64", "pyvenv.cfg"].map((name) => join(prefix, name)),
      );
      const command = [
        file,
        "-sB",
        "-c",
        runner("python-tests.py") + runner("python.py"),
      ];
      return { command, paths, reservedMegabytes: 0 };
    },
  },
  javascript: {
    variable: "COHORT_SANDBOX_NODE",
    usual: [process.execPath, "/usr/local/bin/node", "/usr/bin/node"],
    async inspect(program): Promise<Interpreter> {
      const [found = ""] = await linesOf(program, ["-p", "process.execPath"]);
      const file = realpathSync(found);
      const prefix = dirname(dirname(file));
      const shared = existsSync(join(prefix, "conda-meta"));
      return {
        command: [file, "--random-seed=1", "-e", runner("javascript.cjs")],
        paths: shared ? [file, join(prefix, "lib")] : [file],
        reservedMegabytes: 256,
      };
    },
  },
};

/** As text, since the sandbox cannot see this package. */
function runner(name: string): string {
  return readFileSync(join(packageRoot, "lib/sandbox/runners", name), "utf8");
}

async function linesOf(program: string, args: string[]): Promise<string[]> {
  try {
    const { stdout } = await promisify(execFile)(program, args, {
      timeout: 60_000,
    });
    return stdout.trim().split("\n");
  } catch (error) {
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    throw new InputError(
      code === "ENOENT" ? "it is not installed" : stderr?.trim() || `${code}`,
    );
  }
}
