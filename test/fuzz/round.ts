/**
 * Fuzzes one target in a child process, under caps on each case's time and
 * memory. A case follows from its seed alone, so a failure can be run again.
 */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { packageRoot } from "../../lib/package.ts";

const HERE = join(packageRoot, "test/fuzz");
const CAPS = { seconds: 5, megabytes: 600 };

export const TARGETS = readdirSync(join(HERE, "targets")).map((name) => ({
  name: basename(name, ".ts"),
  file: join(HERE, "targets", name),
}));

interface RoundOptions {
  /** The first case's seed. Each next case takes the next number. */
  seed?: number;
  /** With neither this nor `seconds`, the round is the target's quick one. */
  cases?: number;
  seconds?: number;
  mostFailures?: number;
  caps?: typeof CAPS;
}

interface Round {
  read: number;
  refused: number;
  /** `input` is the folder in which the case is kept. */
  failures: { seed: number; fault: string; input: string }[];
}

export async function fuzz(
  file: string,
  {
    seed = 0,
    cases,
    seconds,
    mostFailures = 3,
    caps = CAPS,
  }: RoundOptions = {},
): Promise<Round> {
  const round: Round = { read: 0, refused: 0, failures: [] };
  const scratch = mkdtempSync(join(tmpdir(), "cohort-fuzz-"));
  const end = cases && seed + cases;
  const deadline = seconds && Date.now() + seconds * 1000;
  try {
    for (let first = seed; round.failures.length < mostFailures; ) {
      const milliseconds = deadline && Math.max(deadline - Date.now(), 1);
      const orders = { file, scratch, first, end, milliseconds, caps };
      const failure = await runUntilFailure(orders, round);
      if (!failure) break;
      const input = join(scratch, `${basename(file, ".ts")}-${failure.seed}`);
      renameSync(join(scratch, "case"), input);
      round.failures.push({ ...failure, input });
      first = failure.seed + 1;
    }
    return round;
  } finally {
    const kept = round.failures.length > 0;
    const spent = kept ? join(scratch, "case") : scratch;
    rmSync(spent, { recursive: true, force: true });
  }
}

export function describeFailures(name: string, { failures }: Round): string[] {
  return failures.map(
    ({ seed, fault, input }) =>
      `${fault}\n  Input: ${input}\n  Again: npm run fuzz -- ${name} --seed ${seed} --cases 1`,
  );
}

async function runUntilFailure(orders: object, round: Round) {
  const child = spawn(
    process.execPath,
    ["--import", "tsx", join(HERE, "child.ts"), JSON.stringify(orders)],
    { cwd: packageRoot, stdio: ["ignore", "ignore", "pipe", "pipe"] },
  );
  const ended = Promise.all([text(child.stderr), once(child, "exit")]);
  const last: { seed?: number; fault?: string; done?: boolean } = {};
  for await (const line of createInterface({ input: child.stdio[3] })) {
    const event = JSON.parse(line);
    if (event.outcome) round[event.outcome]++;
    Object.assign(last, event);
  }
  const [stderr, [code, signal]] = await ended;
  if (last.done) return undefined;
  if (last.seed === undefined) {
    throw new Error(`The target fails on its own seeds:\n${stderr}`);
  }
  const died = `The process ended with ${signal ?? code}:\n${stderr.slice(0, 2000)}`;
  return { seed: last.seed, fault: last.fault ?? died };
}
