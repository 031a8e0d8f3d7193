import { describe, expect, test } from "vitest";
import { loadData } from "../../lib/data/dataset.ts";
import { loadJob } from "../../lib/job/load.ts";
import { generated, graderOf } from "./harness.ts";

const grade = graderOf("arithmetic");

describe("the reward", () => {
  test.each([
    ["-1,200", 1],
    ["x = -1_200.", 1],
    ["5-1200", 1],
    ["-01200", 1],
    ["-1200.0", 0],
    ["-1200 (3 steps)", 0],
    ["- 1200", 0],
    ["none", 0],
  ])("%j against -1200 is %d", async (reply, reward) => {
    expect((await grade(reply, "-1200")).reward).toBe(reward);
  });

  test("tells integers above 2^53 apart, and gives what it read", async () => {
    expect(await grade("+9007199254740993", "9007199254740992")).toMatchObject({
      reward: 0,
      answer: "9007199254740993",
    });
  });
});

/** A problem's terms, as its reader would take them. */
function termsOf(problem) {
  const [start, ...rest] = problem
    .replaceAll("Add", "+")
    .replaceAll("Subtract", "-")
    .replaceAll("Multiply by", "*")
    .match(/(?:[-+*] )?-?\d+/g);
  return { start, operations: rest.map((term) => term.split(" ")) };
}

describe("the problems", () => {
  test.each([
    ["simple", 99_999, 50, [1]],
    ["ltr", 999, 20, [2, 3]],
    ["word", 9999, 50, [3, 4, 5]],
  ])(
    "%s has its own ranges, and is worked from the left",
    async (mode, largest, factor, lengths) => {
      const rows = await generated("arithmetic", { mode });
      expect(rows).toHaveLength(500);
      const sizes = { "+": [], "-": [], "*": [] };
      const seen = new Set();
      for (const { problem, gold } of rows) {
        const { start, operations } = termsOf(problem);
        let value = Number(start);
        for (const [sign, b] of operations) {
          value = { "+": value + +b, "-": value - b, "*": value * b }[sign];
          sizes[sign].push(Math.abs(b));
        }
        expect(gold).toBe(String(value));
        seen.add(operations.length);
      }
      expect([...seen].sort()).toEqual(lengths);
      expect(Math.max(...sizes["*"])).toBe(factor);
      const term = Math.max(...sizes["+"], ...sizes["-"]);
      expect(term).toBeLessThanOrEqual(largest);
      expect(term).toBeGreaterThan(0.9 * largest);
      expect(Object.values(sizes).flat()).not.toContain(0);
    },
  );

  test("a long product keeps every digit", async () => {
    const options = { rows: 1, largestFactor: 1e9, operations: [30, 30] };
    const [{ problem, gold }] = await generated("arithmetic", options);
    const { start, operations } = termsOf(problem);
    const remainder = operations.reduce(
      (a, [sign, b]) => ({ "+": a + +b, "-": a - b, "*": a * b })[sign] % 1000,
      Number(start),
    );
    expect(gold.length).toBeGreaterThan(20);
    expect((BigInt(gold) - BigInt(remainder)) % 1000n).toBe(0n);
  });

  test("no held-out problem is trained on, even where they collide", async () => {
    const data = await loadData(loadJob("arithmetic/small"));
    const problems = (rows) => [...rows].map(({ columns }) => columns.problem);
    const heldOut = new Set(problems(data.eval));
    expect(data.train.length).toBeLessThan(1024);
    expect(problems(data.train).filter((one) => heldOut.has(one))).toEqual([]);
  });
});
