import { expect, test } from "vitest";
import { calculatorTool } from "../../lib/environments/tools/calculator.ts";

test.each([
  ["2 + 3 * 4", "14"],
  ["(2 + 3) × 4", "20"],
  ["10 - 4 - 3", "3"],
  ["-2 ** 2", "-4"],
  ["2 ^ 3 ^ 2", "512"],
  ["2 ^ -2", "0.25"],
  ["0.1 + .2", "0.3"],
  ["1,200.50 * 2", "2401"],
  ["2 / -3", "-2/3, about -0.666666666667"],
  ["105263157894736849 - 1", "105263157894736848"],
  ["1 / (2 - 2)", "Error: division by zero."],
  ["7 ^ 7 ^ 7 ^ 7", "Error: the numbers grow too large."],
  ["4 ^ 0.5", "Error: an exponent must be whole."],
  ["2,5", 'Error: unexpected ",".'],
  ["sqrt(4)", 'Error: unexpected "s".'],
  ["(1 +", "Error: it ends too soon."],
  ["(".repeat(501), "Error: an expression has at most 500 characters."],
])("the calculator answers %s with %s", (expression, result) => {
  expect(calculatorTool.call({ expression })).toBe(result);
});
