import { afterAll, describe, expect, test, vi } from "vitest";
import { instantiate } from "../../lib/environments/instance.ts";
import { searchOptions } from "../../recipes/stop-or-continue/options.ts";
import { search } from "../../recipes/stop-or-continue/search.ts";
import { testTeacher } from "../../recipes/stop-or-continue/teacher.ts";
import { leafValue, Tree } from "../../recipes/stop-or-continue/tree.ts";
import { createGrader } from "../../services/grader/grader.ts";
import { PROBLEMS } from "./problems.ts";

const grader = createGrader();
afterAll(() => grader.close());
const run = vi.fn((program) => grader.run(program));
const OPTIONS = searchOptions.parse({ teachers: ["test"] });
const usual = search([testTeacher, testTeacher, testTeacher], OPTIONS);

/** The states that were shown, and (cr, pr) if the replies ended the episode. */
async function decide(replies, row = PROBLEMS[1], environment = usual) {
  const episode = instantiate(environment, { row, seed: 0 }, { run });
  const states = [(await episode.reset()).observation];
  for (const text of replies) {
    const { observation, done, rewards } = await episode.step({ text });
    if (done) return { states, rewards: [rewards?.cr ?? 0, rewards?.pr ?? 0] };
    states.push(observation);
  }
  return { states };
}
const no = (times) => Array(times).fill("No");

test.each([
  [["Yes"], [0, 0]],
  [
    [...no(2), "Yes"],
    [0, 0],
  ],
  [
    [...no(3), "Yes"],
    [1, 0.953125],
  ],
  [
    [" no.", "NO way", "1. No", "\n**yES**, no"],
    [1, 0.953125],
  ],
  [
    [...no(3), "Yesterday"],
    [0, 0],
  ],
  [
    [...no(3), "Nope"],
    [0, 0],
  ],
  [
    [...no(3), ""],
    [0, 0],
  ],
])("%j earns %j", async (replies, rewards) => {
  expect((await decide(replies)).rewards).toEqual(rewards);
});

test("a state is one line, with the four figures and the question", async () => {
  expect((await decide(no(1))).states).toEqual([
    "Length: 1, Agree: True, Value: 1.00, Nodes: 2. Stop the search now, Yes or No? Answer:",
    "Length: 2, Agree: True, Value: 1.00, Nodes: 3. Stop the search now, Yes or No? Answer:",
  ]);
});

test("a stop is forced at 64 continues, or once no leaf is open", async () => {
  const canonical_solution = `    return x + 1 # ${"long ".repeat(20)}\n`;
  const long = await decide(no(99), { ...PROBLEMS[1], canonical_solution });
  expect([long.states.length, long.rewards]).toEqual([64, [1, 0]]);
  // The reset and 16 continues spell it, and the 17th finds its end.
  expect((await decide(no(99))).rewards).toEqual([1, 1 - 17 / 64]);
});

test("each teacher completes each of the three best leaves, and equal programs run once", async () => {
  const teachers = [0.9, 0.8, 0.7, 0.6].map((probability, i) => ({
    propose: async () => ({ text: `    # ${i}\n`, probability }),
    complete: vi.fn(async (_, prefix) => `${prefix}    return x + ${i % 2}\n`),
  }));
  const environment = search(teachers, OPTIONS);
  run.mockClear();
  for (const _ of ["first", "again"]) {
    const { rewards, states } = await decide(["Yes"], PROBLEMS[1], environment);
    expect(rewards).toEqual([0.5, 1]);
    expect(states[0]).toMatch(
      /^Length: 1, Agree: False, Value: 0.23, Nodes: 5/,
    );
  }
  const prefixes = teachers[3].complete.mock.calls.map(([, prefix]) => prefix);
  expect(prefixes).toEqual(["    # 0\n", "    # 1\n", "    # 2\n"]);
  expect(run).toHaveBeenCalledTimes(6);
});

test("a row without tests is named as such", async () => {
  await expect(decide([], { prompt: "" })).rejects.toThrow(/its test column/);
});

test("tests that import what is missing are an error, and not a failed program", async () => {
  const row = {
    ...PROBLEMS[1],
    test: `import absent_one\n${PROBLEMS[1].test}`,
  };
  await expect(decide([...no(3), "Yes"], row)).rejects.toThrow(/absent_one/);
});

describe("the tree", () => {
  const votes = (...pairs) =>
    pairs.map(([text, probability]) => ({ text, probability }));

  test("pools equal proposals, and values a path by its geometric mean", () => {
    const tree = new Tree();
    tree.expand(tree.next, votes(["a", 0.9], ["b", 0.6], ["a", 0.6]));
    tree.expand(tree.next, votes(["c", 0.18], ["c", 0.18], ["c", 0.18]));
    expect(tree.leaves.map((leaf) => [leaf.prefix, leafValue(leaf)])).toEqual([
      ["ac", expect.closeTo(0.3)],
      ["b", expect.closeTo(0.2)],
    ]);
    expect(tree.state).toMatchObject({ length: 2, agree: true, nodes: 4 });
  });

  test("expands the oldest of equal leaves, and never a closed one", () => {
    const tree = new Tree();
    tree.expand(tree.next, votes(["a", 0.3], ["b", 0.3], [null, 0.9]));
    expect(tree.leaves[0].open).toBe(false);
    expect(tree.next.prefix).toBe("a");
    tree.expand(tree.next, votes(["c", 0.1], ["c", 0.1], ["c", 0.1]));
    expect(tree.next.prefix).toBe("b");
  });
});
