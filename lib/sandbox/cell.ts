/** A runner's process, started with or without isolation. */

import type { ChildProcess } from "node:child_process";
import type { Interpreter } from "./interpreters.ts";
import type { WholeProgram } from "./program.ts";
import type { Usage } from "./usage.ts";

export interface Cell {
  /** It has pipes for its output and errors, and a socket as descriptor 3. */
  child: ChildProcess;
  /** Null where it is not measured. Throws if it should be, and cannot be. */
  usage(): Usage | null;
  /** Ends every process in it. */
  kill(): void;
  /** For when they have ended. */
  release(): void;
}

export type OpenCell = (
  interpreter: Interpreter,
  program: WholeProgram,
) => Cell;

export const MEGABYTE: number = 2 ** 20;

/** All the variables that a program has. */
export function variablesOf(home: string): NodeJS.ProcessEnv {
  return {
    PATH: "/usr/local/bin:/usr/bin:/bin",
    HOME: home,
    TMPDIR: home,
    LANG: "C.UTF-8",
    PYTHONUTF8: "1",
    PYTHONHASHSEED: "0",
    OMP_NUM_THREADS: "1",
    OPENBLAS_NUM_THREADS: "1",
  };
}

/** Ends a loop even if the grader is frozen. Threads may use several cores. */
export function processorSeconds({ timeoutSeconds }: WholeProgram): number {
  return Math.ceil(4 * timeoutSeconds) + 5;
}

/** A negative id is a process group's. */
export function killIfAlive(id: number): void {
  try {
    process.kill(id, "SIGKILL");
  } catch {
    // It has ended.
  }
}
