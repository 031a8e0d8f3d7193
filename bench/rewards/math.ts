/** `math` beside Math-Verify, on equal and unequal rewrites of MATH-500's answers. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../lib/package.ts";
import { runProcess } from "../process.ts";
import { ensurePython } from "../python.ts";
import { withScratchFolder } from "../scratch.ts";
import {
  type Case,
  count,
  type Graded,
  gradeAll,
  jsonLines,
  rate,
} from "./grading.ts";

/** How many cases there are of a kind, and how many of them each side accepted. */
type Tally = Record<"cases" | "math" | "Math-Verify", number>;

/** Tells whether it accepts nothing unequal, and no fewer equal ones than its peer. */
export async function measureMath(
  problems: string,
  printMisses: boolean,
): Promise<boolean> {
  const python = await ensurePython();
  const script = async (name: string, file: string): Promise<string> => {
    const path = join(packageRoot, "bench/rewards", name);
    return (await runProcess(python.program, [path, file])).stdout;
  };
  const { cases, ours, theirs } = await withScratchFolder(async (folder) => {
    const file = join(folder, "rewrites.jsonl");
    writeFileSync(file, await script("rewrites.py", problems));
    const cases = jsonLines<Case & { kind: string; equal: boolean }>(file);
    const ours = await gradeAll("math", cases);
    const theirs: Graded = JSON.parse(await script("verify.py", file));
    return { cases, ours, theirs };
  });

  const tally = (equal: boolean, kind?: string): Tally => {
    const chosen = cases.map(
      (one) => one.equal === equal && (kind ?? one.kind) === one.kind,
    );
    const of = ({ accepted }: Graded): number =>
      count(accepted.filter((_, index) => chosen[index]));
    return { cases: count(chosen), math: of(ours), "Math-Verify": of(theirs) };
  };
  const kinds = cases.map(
    ({ equal, kind }) =>
      [`${equal ? "equal" : "unequal"}: ${kind}`, [equal, kind]] as const,
  );
  const rows = [...new Map(kinds)]
    .sort()
    .map(([name, key]) => [name, tally(...key)]);
  const [equal, unequal] = [tally(true), tally(false)];
  console.log(
    `Accepted, of MATH-500's rewrites (Math-Verify ${python.versions["math-verify"]}):`,
  );
  console.table({
    ...Object.fromEntries(rows),
    "all equal": equal,
    "all unequal": unequal,
    "replies/s": { math: rate(ours), "Math-Verify": rate(theirs) },
  });
  for (const [index, one] of printMisses ? cases.entries() : []) {
    if (ours.accepted[index] !== one.equal) console.log(JSON.stringify(one));
  }
  return unequal.math === 0 && equal.math >= equal["Math-Verify"];
}
