/** Reads a row's tests, in the layouts of HumanEval, MBPP and contest problems. */

import { isMapping, show } from "../../data/values.ts";
import { InputError } from "../../errors.ts";
import { jsonIn } from "../../json.ts";
import type { RewardInput } from "../define.ts";

interface Case {
  input: string;
  output: string;
}

/** Code that runs after the program, or what it must print for each input. */
type Tests = { code: string[] } | { cases: Case[] };

const COLUMNS = ["test", "tests", "test_list", "test_cases", "input_output"];
const SET_UP_COLUMNS = ["test_imports", "test_setup_code"];

/** Throws an `InputError` if the row has no test that could fail. */
export function testsOf(
  { row, gold }: Pick<RewardInput, "row" | "gold">,
  named: string | undefined,
): Tests {
  const column = named ?? COLUMNS.find((name) => row[name]);
  const items = itemsOf(column ? row[column] : wholeGold(row, gold));
  const place = column ? `the column ${show(column)}` : "the gold";
  if (items.length > 0 && items.every(isCase)) {
    const cases = items.map(({ input, output }) => ({
      input: linesOf(input),
      output: linesOf(output),
    }));
    return { cases };
  }
  const code = items.filter((item) => typeof item === "string");
  // A gold may well be a solution, which would run without a fault.
  const tested = code.every((test) => column || /assert/.test(test));
  if (code.length === 0 || code.length < items.length || !tested) {
    throw new InputError(
      `${place} holds no tests. The code reward needs test code, a list of it, or a list of { input, output }, in ${COLUMNS.join(", ")} or the column that testsColumn names.`,
    );
  }
  const setUp = SET_UP_COLUMNS.flatMap((name) => row[name] || []);
  const whole = code.map((test) => [...setUp, called(test, row)].join("\n"));
  return { code: whole };
}

/** A gold is only what follows a `####`, which in code is a comment. */
function wholeGold(row: RewardInput["row"], gold: string | null): unknown {
  const isWhole = (cell: unknown): boolean =>
    typeof cell === "string" &&
    cell.includes("####") &&
    cell.trimEnd().endsWith(`${gold}`);
  return Object.values(row).find(isWhole) ?? gold;
}

function itemsOf(cell: unknown): unknown[] {
  const value = typeof cell === "string" ? (jsonIn(cell) ?? cell) : cell;
  if (isMapping(value)) {
    const { inputs, outputs, fn_name } = value;
    if (fn_name || !Array.isArray(inputs) || !Array.isArray(outputs)) return [];
    return inputs.map((input, index) => ({ input, output: outputs[index] }));
  }
  return [value ?? []].flat().filter((item) => String(item).trim() !== "");
}

function isCase(item: unknown): item is Record<keyof Case, unknown> {
  return isMapping(item) && item.input != null && item.output != null;
}

function linesOf(value: unknown): string {
  return [value].flat().join("\n");
}

/** HumanEval's tests only define `check`, which takes the function to be tested. */
function called(test: string, row: RewardInput["row"]): string {
  const defines = /^(?:def|function) check\(/m.test(test);
  if (!defines || /(?<!def |function )\bcheck\(/.test(test)) return test;
  if (row.entry_point) return `${test}\ncheck(${row.entry_point})`;
  throw new InputError(
    "the tests define check but never call it. Call it, or name the function to be tested in a column entry_point.",
  );
}
