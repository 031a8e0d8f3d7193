/**
 * A cell for an operator who has opted out of isolation. The program gets a folder
 * and clean variables, but has the grader's rights to files and the network.
 */

import { spawn } from "node:child_process";
import { mkdtempSync, rm, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type Cell,
  killIfAlive,
  type OpenCell,
  processorSeconds,
  variablesOf,
} from "./cell.ts";

export const unconfined: OpenCell = (interpreter, program): Cell => {
  const folder = mkdtempSync(join(tmpdir(), "cohort-program-"));
  writeFileSync(join(folder, ".stdin"), program.stdin);
  const megabytes = program.memoryMegabytes + interpreter.reservedMegabytes;
  const script = [
    `ulimit -t ${processorSeconds(program)}`,
    `ulimit -d ${megabytes * 1024} 2>/dev/null`,
    'exec "$@" <.stdin',
  ].join("; ");
  const child = spawn("/bin/sh", ["-c", script, "sh", ...interpreter.command], {
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    env: variablesOf(folder),
    cwd: folder,
    detached: true,
  });
  return {
    child,
    usage: () => null,
    kill(): void {
      if (child.pid) killIfAlive(-child.pid);
    },
    release: () => rm(folder, { recursive: true, force: true }, () => {}),
  };
};
