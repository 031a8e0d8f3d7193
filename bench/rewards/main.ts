/**
 * `npm run bench:rewards`: how right and how fast `number`, `math` and `code` are on
 * public sets. It exits with 1 if one of them misses its mark.
 */

import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { goldText } from "../../lib/data/layouts.ts";
import { packageRoot } from "../../lib/package.ts";
import { runProcess } from "../process.ts";
import { ensurePython } from "../python.ts";
import { type Case, type Graded, gradeAll, jsonLines } from "./grading.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    data: { type: "string", default: join(packageRoot, "../shared/data") },
    misses: { type: "boolean", default: false },
  },
});

function dataFile(name: string): string {
  const file = join(values.data, name);
  if (existsSync(file)) return file;
  console.error(`${file} is missing. Name the sets' folder with --data.`);
  process.exit(2);
}

const count = (flags: boolean[]): number => flags.filter(Boolean).length;
const rate = ({ accepted, seconds }: Graded): number =>
  Number((accepted.length / seconds).toPrecision(3));

/** Prints a line, and tells whether as many were accepted as should be. */
function report(label: string, graded: Graded, wanted: number): boolean {
  const { accepted } = graded;
  console.log(
    `${label}: ${count(accepted)} of ${accepted.length} accepted, ${rate(graded)} replies/s`,
  );
  return count(accepted) === wanted;
}

async function number(): Promise<boolean> {
  const solutions = ["train", "test"]
    .flatMap((split) =>
      jsonLines<{ answer: string }>(dataFile(`gsm8k/${split}.jsonl`)),
    )
    .map(({ answer }) => ({ reply: answer, gold: goldText(answer) ?? "" }));
  const off = solutions.map(({ reply, gold }) => ({
    reply,
    gold: `${Number(gold.replaceAll(",", "")) + 1}`,
  }));
  return [
    report(
      "number, GSM8K against gold",
      await gradeAll("number", solutions),
      solutions.length,
    ),
    report("number, GSM8K against gold + 1", await gradeAll("number", off), 0),
  ].every(Boolean);
}

async function math(): Promise<boolean> {
  const python = await ensurePython();
  const script = async (name: string, file: string): Promise<string> => {
    const path = join(packageRoot, "bench/rewards", name);
    return (await runProcess(python.program, [path, file])).stdout;
  };
  const folder = mkdtempSync(join(tmpdir(), "cohort-bench-"));
  const file = join(folder, "rewrites.jsonl");
  writeFileSync(
    file,
    await script("rewrites.py", dataFile("math500/test.jsonl")),
  );
  const cases = jsonLines<Case & { kind: string; equal: boolean }>(file);
  const ours = await gradeAll("math", cases);
  const theirs: Graded = JSON.parse(await script("verify.py", file));
  rmSync(folder, { recursive: true });

  const tally = (equal: boolean, kind?: string) => {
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
  for (const [index, one] of values.misses ? cases.entries() : []) {
    if (ours.accepted[index] !== one.equal) console.log(JSON.stringify(one));
  }
  return unequal.math === 0 && equal.math >= equal["Math-Verify"];
}

async function code(): Promise<boolean> {
  type Problem = Record<"prompt" | "canonical_solution", string>;
  const problems = jsonLines<Problem>(dataFile("humaneval/HumanEval.jsonl.gz"));
  const replies: Record<string, (problem: Problem) => string> = {
    "bare bodies": ({ canonical_solution: body }) => body,
    // Only the function that was asked for, without the prompt's imports or helpers.
    "fenced functions in prose": ({ prompt, canonical_solution: body }) =>
      `Here is one way:\n\n\`\`\`python\n${prompt.slice(prompt.lastIndexOf("\ndef ") + 1)}${body}\`\`\`\n\nIt handles each case.`,
    "empty bodies": () => "    pass\n",
  };
  const results = [];
  for (const [form, reply] of Object.entries(replies)) {
    const cases = problems.map((columns) => ({
      reply: reply(columns),
      gold: null,
      columns,
    }));
    const wanted = form === "empty bodies" ? 0 : cases.length;
    results.push(
      report(
        `code, HumanEval as ${form}`,
        await gradeAll("code", cases),
        wanted,
      ),
    );
  }
  return results.every(Boolean);
}

for (const [name, measure] of Object.entries({ number, math, code })) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  if (await measure()) continue;
  console.error(`${name} missed its mark.`);
  process.exitCode = 1;
}
