/**
 * `cohort --help` against a bare Node.js, and the time to a first sampled token
 * against transformers. Each is a whole process, with its files in the page cache.
 */

import { join } from "node:path";
import { at, range } from "../lib/arrays.ts";
import { packageRoot } from "../lib/package.ts";
import { quickstartModel } from "./model.ts";
import type { Part, Target } from "./part.ts";
import { runProcess } from "./process.ts";
import { table } from "./report.ts";

type Commands<Name extends string> = Record<Name, string[]>;

const COHORT = [process.execPath, join(packageRoot, "dist", "cli", "main.js")];
const PROMPT = "Name a colour.";

/** The commands take turns. The first round warms the caches, and does not count. */
async function medianSeconds<Name extends string>(
  commands: Commands<Name>,
  rounds: number,
): Promise<Record<Name, number>> {
  const timed = Object.entries<string[]>(commands).map(([name, command]) => ({
    name,
    command,
    seconds: [] as number[],
  }));
  for (const round of range(rounds + 1)) {
    for (const { command, seconds } of timed) {
      const { usage } = await runProcess(at(command, 0), command.slice(1));
      if (round > 0) seconds.push(usage.wallSeconds);
    }
  }
  const medians = timed.map(({ name, seconds }) => [
    name,
    seconds.sort((a, b) => a - b)[rounds >> 1],
  ]);
  return Object.fromEntries(medians);
}

export const startUp: Part = async ({ python }) => {
  console.error("Timing starts");
  // Reading these would add to every Node.js start, and flatter the ratio.
  delete process.env.NODE_EXTRA_CA_CERTS;
  const help = await medianSeconds(
    {
      "node -e 0": [process.execPath, "-e", "0"],
      "cohort --help": [...COHORT, "--help"],
    },
    21,
  );
  const targets: Target[] = [
    {
      name: "start-up: --help over a bare Node.js",
      ratio: help["cohort --help"] / help["node -e 0"],
      most: 3,
    },
  ];
  const model = await quickstartModel();
  const script = join(import.meta.dirname, "python", "first_token.py");
  const generate = ["generate", "--model", model, "--prompt", PROMPT];
  const token = await medianSeconds<string>(
    {
      "First token, Cohort": [...COHORT, ...generate, "--max-tokens", "1"],
      ...(python && {
        "First token, transformers": [python.program, script, model, PROMPT],
      }),
    },
    3,
  );
  const [ours = 0, theirs] = Object.values(token);
  if (theirs) {
    const name = "start-up: first token over transformers'";
    targets.push({ name, ratio: ours / theirs, most: 1 });
  }
  const figures = { ...help, ...token };
  const text = table([
    ["Start-up", "Median seconds"],
    ...Object.entries(figures).map(([name, time]) => [name, time.toFixed(3)]),
  ]);
  return { text, figures, targets };
};
