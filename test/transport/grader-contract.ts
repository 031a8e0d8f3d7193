/** What every way to a grader must do. `open` makes a client of the given one. */

import fc from "fast-check";
import { expect, it } from "vitest";
import { range } from "../../lib/arrays.ts";
import { CohortError, InputError, OutageError } from "../../lib/errors.ts";
import { createSharedGrader } from "../../services/grader/service.ts";
import { row } from "./messages.ts";

export const NUMBER = [{ type: "number", name: "number", weight: 1 }];

export const plugin = (path, timeoutSeconds = 60) => [
  { type: "module", path, name: "mine", weight: 1, timeoutSeconds },
];

export const group = (texts, change = {}) => ({
  job: "job",
  group: "train-0-7",
  step: 3,
  rewards: NUMBER,
  row: row("One?"),
  replies: texts.map((text) => ({ text, finished: true })),
  ...change,
});

export const byLength = async ({ replies }) =>
  replies.map(({ text }) => ({
    reward: text.length,
    parts: {},
    correct: false,
  }));

export function graderContract(open) {
  const real = () => open(createSharedGrader({ pluginsFolder: null }));

  it("grades each reply, in order", async () => {
    const grader = await real();
    await grader.check(NUMBER);
    expect(await grader.grade(group(["It is 1.", "2"]))).toEqual([
      { reward: 1, parts: { number: 1 }, correct: true, answer: "1" },
      { reward: 0, parts: { number: 0 }, correct: false, answer: "2" },
    ]);
  });

  it("gives each of many groups its own grades", async () => {
    const grader = await open({ grade: byLength });
    const grades = await Promise.all(
      range(200).map((i) =>
        grader.grade(group(["x".repeat(i)], { job: `job-${i % 2}` })),
      ),
    );
    expect(grades.map(([{ reward }]) => reward)).toEqual(range(200));
  });

  it("carries text, rows and scores exactly", async () => {
    const seen = [];
    let grades = [];
    const grader = await open({
      async grade(request) {
        seen.push(request);
        return grades;
      },
    });
    const pieces = [
      "\uFEFF",
      "\ud83d",
      "\ude00",
      "🎲",
      "答",
      "\0",
      "\r\n",
      '"',
    ];
    const text = fc.string({ unit: fc.constantFrom(...pieces, "\\", "a") });
    const score = fc.option(fc.double());
    await fc.assert(
      fc.asyncProperty(text, text, score, fc.boolean(), async (a, b, n, on) => {
        const columns = { [a]: [b, null, 0.1], ["__proto__"]: a };
        const transcript = [{ role: "tool", content: a, name: b }];
        const episode = { transcript, rewards: { won: 0.1 } };
        const sampled = { ids: range(b.length), episode };
        const sent = group([], {
          rewards: [{ ...NUMBER[0], name: `${b}x`, weight: -0.3 }],
          row: { ...row(b), gold: on ? a : null, columns },
          replies: [{ text: a, finished: on, ...(on && sampled) }],
          ...(on && { steps: 0 }),
        });
        const parts = { [b]: n, ["__proto__"]: 1 };
        grades = [
          {
            reward: n,
            parts,
            correct: on,
            ...(on && { error: a, answer: b, reasons: { [a]: b } }),
          },
        ];
        expect(await grader.grade(sent)).toStrictEqual(grades);
        expect(seen.pop()).toStrictEqual(sent);
      }),
      { seed: 4, numRuns: 100 },
    );
  });

  it("runs a program in the sandbox", async () => {
    const grader = await real();
    const source = "x = input()\nprint(x)";
    const tests = ["assert x == 'é'", "assert x == 'e'"];
    const program = { language: "python", source, tests, stdin: "é" };
    expect(await grader.run(program)).toEqual({
      status: "failed",
      testsPassed: 1,
      stdout: "é\n",
      stderr: expect.stringContaining("AssertionError"),
    });
    await expect(grader.run({ ...program, language: "c" })).rejects.toThrow(
      InputError,
    );
  });

  it("reports bad input as bad input", async () => {
    const grader = await real();
    const rewards = plugin("mine.ts");
    for (const call of [
      () => grader.check(rewards),
      () => grader.grade(group(["1"], { rewards })),
    ]) {
      await expect(call()).rejects.toThrow(InputError);
      await expect(call()).rejects.toThrow('"mine.ts" is not a plug-in');
    }
  });

  it("keeps one group's failure from the others, and from being an outage", async () => {
    const grader = await open({
      async grade(request) {
        if (request.replies.length > 0) return byLength(request);
        throw new CohortError("Nothing to grade.");
      },
    });
    const [bad, good] = await Promise.allSettled([
      grader.grade(group([])),
      grader.grade(group(["abc"])),
    ]);
    expect(bad.reason.message).toBe("Nothing to grade.");
    expect(bad.reason).not.toBeInstanceOf(OutageError);
    expect(good.value).toMatchObject([{ reward: 3 }]);
  });

  it("reports a grader that is stopping as an outage", async () => {
    const stopped = createSharedGrader({ pluginsFolder: null });
    await stopped.close();
    const grader = await open(stopped);
    await expect(grader.grade(group(["1"]))).rejects.toThrow(OutageError);
  });
}
