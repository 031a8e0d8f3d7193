/** Runs a program under the one gauge that both sides of the benchmark meet. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { CohortError } from "../lib/errors.ts";
import { startGauge, type Usage } from "./gauge.ts";

export interface Limits {
  seconds?: number;
  memoryBytes?: number;
}

export interface Finished {
  stdout: string;
  /** Its end. */
  stderr: string;
  usage: Usage;
}

/** The program was stopped because it passed one of its `Limits`. */
export class OverLimitError extends CohortError {
  override name = "OverLimitError";
  readonly usage: Usage;

  constructor(limit: string, usage: Usage) {
    super(`over ${limit}`);
    this.usage = usage;
  }
}

const POLL_MS = 250;

/** Rejects, with the end of its standard error, unless the program succeeds. */
export async function runProcess(
  program: string,
  args: string[],
  { seconds = Infinity, memoryBytes = Infinity }: Limits = {},
): Promise<Finished> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  const readGauge = startGauge(child.pid);
  let stdout = "";
  let stderr = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    stdout += text;
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-4000);
  });

  let excess: string | undefined;
  const poll = setInterval(() => {
    const { wallSeconds, peakMemoryBytes } = readGauge();
    if (peakMemoryBytes > memoryBytes) excess = `${memoryBytes / 2 ** 30} GiB`;
    if (wallSeconds > seconds) excess = `${Math.round(seconds)} s in all`;
    if (excess) child.kill("SIGKILL");
  }, POLL_MS);

  try {
    const [code, signal] = await once(child, "close");
    if (code === 0) return { stdout, stderr, usage: readGauge() };
    if (excess) throw new OverLimitError(excess, readGauge());
    const command = [program, ...args].join(" ");
    throw new CohortError(
      `${command} ended with ${code ?? signal}:\n${stderr}`,
    );
  } finally {
    clearInterval(poll);
  }
}
