/**
 * `npm run bench:rewards`: how right and how fast `number`, `math` and `code` are on
 * public sets. It exits with 1 if one of them misses its mark.
 */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { Argument, Command } from "commander";
import { goldText } from "../../lib/data/layouts.ts";
import { packageRoot } from "../../lib/package.ts";
import { count, type Graded, gradeAll, jsonLines, rate } from "./grading.ts";
import { measureMath } from "./math.ts";

const PARTS = { number, math, code };

const command = new Command("npm run bench:rewards --")
  .addArgument(
    new Argument("[rewards...]", "measure only these").choices(
      Object.keys(PARTS),
    ),
  )
  .option(
    "--data <folder>",
    "has GSM8K, MATH-500 and HumanEval",
    join(packageRoot, "../shared/data"),
  )
  .option("--misses", "print the cases that math gets wrong", false)
  .parse();
const { data, misses } = command.opts<{ data: string; misses: boolean }>();

function dataFile(name: string): string {
  const file = join(data, name);
  if (existsSync(file)) return file;
  console.error(`${file} is missing. Name the sets' folder with --data.`);
  process.exit(2);
}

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

function math(): Promise<boolean> {
  return measureMath(dataFile("math500/test.jsonl"), misses);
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

for (const [name, measure] of Object.entries(PARTS)) {
  if (command.args.length > 0 && !command.args.includes(name)) continue;
  if (await measure()) continue;
  console.error(`${name} missed its mark.`);
  process.exitCode = 1;
}
