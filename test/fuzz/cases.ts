/** Makes a case from its seed, and says whether what a parser threw is allowed. */

import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { CohortError } from "../../lib/errors.ts";
import { diceFor } from "./dice.ts";
import { mutateBytes, mutateStructure } from "./mutations.ts";
import type { Files, Target } from "./target.ts";

/** What a bug says, which is no clearer inside one of our errors. */
const SYMPTOMS =
  /Cannot (read|set) propert|Cannot destructure|is not (a function|iterable)|Maximum call stack|Invalid (typed )?(array|string) length|\[object Object\]/;
const LONGEST_MESSAGE = 5000;

export function makeCase(target: Target, seeds: Files[], seed: number): Files {
  const dice = diceFor(seed);
  const files = dice.pick(seeds);
  const path = dice.pick(
    Object.keys(files).filter((name) => target.only?.test(name) ?? true),
  );
  const valid = Buffer.from(files[path]);
  const own = target.mutate && dice.below(2) === 0;
  const structured = own
    ? target.mutate(valid, dice, path)
    : dice.below(3) > 0
      ? mutateStructure(valid, dice, path)
      : undefined;
  let bytes = Buffer.from(structured ?? valid);
  const more = structured === undefined ? dice.pick([1, 1, 2, 4]) : 0;
  for (let i = 0; i < more; i++) bytes = mutateBytes(bytes, dice, target.words);
  return { ...files, [path]: bytes };
}

/** Undefined if the error is a clear refusal. */
export function faultOf(target: Target, error: unknown): string | undefined {
  if (target.refuses?.(error)) return undefined;
  if (!(error instanceof CohortError)) {
    return String(error?.stack ?? error).slice(0, 2000);
  }
  const { message } = error;
  if (message.length > LONGEST_MESSAGE) {
    return `An error of ${message.length} characters: ${message.slice(0, 200)}`;
  }
  return SYMPTOMS.test(message) ? `An unclear error: ${message}` : undefined;
}

export function writeFiles(folder: string, files: Files): void {
  rmSync(folder, { recursive: true, force: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** A folder as a seed. */
export function readFiles(folder: string): Files {
  return Object.fromEntries(
    readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((path) => statSync(join(folder, path)).isFile())
      .sort()
      .map((path) => [path, readFileSync(join(folder, path))]),
  );
}
