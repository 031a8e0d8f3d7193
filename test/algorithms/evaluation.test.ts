import { describe, expect, test } from "vitest";
import {
  estimate,
  majorityVote,
  passAtK,
  scoresOf,
} from "../../lib/algorithms/evaluation.ts";
import {
  reasonToStop,
  standingAfter,
} from "../../lib/algorithms/evaluation-standing.ts";
import { range, sum } from "../../lib/arrays.ts";
import { randomStream } from "../../lib/random.ts";

/** One letter for each reply's answer: R is right, and a dash is none. */
const replies = (answers) =>
  [...answers].map((answer) => ({
    correct: answer === "R",
    answer: answer === "-" ? null : answer,
  }));

describe("scores", () => {
  test("pass@k is the share of all choices of k replies that hold a right one", () => {
    const n = 7;
    const bits = (set) => set.toString(2).replaceAll("0", "").length;
    for (const k of range(n).map((i) => i + 1)) {
      const choices = range(2 ** n).filter((set) => bits(set) === k);
      for (const right of range(n + 1)) {
        const passing = choices.filter((set) => set & (2 ** right - 1));
        expect(passAtK(n, right, k)).toBeCloseTo(
          passing.length / choices.length,
          12,
        );
      }
    }
    expect(passAtK(1024, 1, 512)).toBeCloseTo(0.5, 12);
  });

  test.each([
    ["RRabc", 1],
    ["RRaaa", 0],
    ["RRaab", 0.5],
    ["Rabc", 0.25],
    ["R---", 1],
    ["----", 0],
  ])("the vote of %s is worth %d", (answers, worth) => {
    expect(majorityVote(replies(answers))).toBe(worth);
  });

  test("each is a mean over prompts, and half is not over half", () => {
    const prompts = ["RRRR", "RRRa", "RRab", "Raaa", "aaaa"].map(replies);
    const values = Object.entries(scoresOf(prompts, [1, 2, 4])).map(
      ([name, { value }]) => [name, Number(value.toFixed(4))],
    );
    expect(Object.fromEntries(values)).toEqual({
      accuracy: 0.5,
      "pass@1": 0.5,
      "pass@2": 0.6667,
      "pass@4": 0.8,
      majority: 0.6,
      overHalf: 0.4,
      allRight: 0.2,
    });
  });
});

describe("intervals", () => {
  // From Agresti and Coull's formula.
  test.each([
    [0, 32, 0, 0.12732],
    [32, 32, 0.87268, 1],
    [50, 100, 0.40383, 0.59617],
  ])("%i right of %i is %d to %d", (right, n, low, high) => {
    const found = estimate(range(n).map((i) => Number(i < right)));
    expect(found.value).toBe(right / n);
    expect(found.low).toBeCloseTo(low, 4);
    expect(found.high).toBeCloseTo(high, 4);
  });

  test("replies that all agree are no more evidence than one", () => {
    const accuracy = (n) =>
      scoresOf(
        [..."RRaRa"].map((answer) => replies(answer.repeat(n))),
        [],
      ).accuracy;
    expect(accuracy(16)).toEqual(accuracy(1));
  });

  test.each([
    ["rare, one reply", 1, () => 0.01],
    ["nearly always, one reply", 1, () => 0.97],
    ["even odds", 8, () => 0.5],
    ["every difficulty", 8, (u) => u ** 3],
    ["a few easy prompts", 8, (u) => (u < 0.05 ? 0.95 : 0)],
  ])("they hold the truth at least 94%% of the time: %s", (_, n, chanceAt) => {
    const truth =
      sum(range(1000).map((i) => chanceAt((i + 0.5) / 1000))) / 1000;
    const random = randomStream(n);
    const covered = range(2000).filter(() => {
      const { low, high } = estimate(
        range(32).map(() => {
          const chance = chanceAt(random());
          return sum(range(n).map(() => Number(random() < chance))) / n;
        }),
      );
      return low <= truth && truth <= high;
    });
    expect(covered.length / 2000).toBeGreaterThan(0.94);
  });
});

describe("the standing of a run", () => {
  function follow(values, earlyStop, metric = "accuracy") {
    const settings = {
      metric,
      earlyStop: { patience: null, minGain: 0, target: null, ...earlyStop },
    };
    let standing = null;
    return values.map((value, step) => {
      const metrics = { step, reward: value, scores: { accuracy: { value } } };
      // As it is when a run resumes.
      const saved = JSON.parse(JSON.stringify(standing));
      standing = standingAfter(settings, saved, metrics);
      return { ...standing, stop: reasonToStop(settings, standing) };
    });
  }
  const stopsAt = (...run) => follow(...run).findIndex(({ stop }) => stop);

  test("the best is the first to reach the highest", () => {
    const run = follow([0.2, 0.3, 0.1 + 0.2, 0.25, 0.4], {});
    expect(run.map(({ bestStep }) => bestStep)).toEqual([0, 1, 1, 1, 4]);
    expect(run.map(({ isBest }) => Number(isBest))).toEqual([1, 1, 0, 0, 1]);
  });

  test("patience counts evaluations since the last gain, and small rises add up", () => {
    expect(stopsAt([0.2, 0.1, 0.3, 0.3, 0.2, 0.9], { patience: 2 })).toBe(4);
    const creeping = [0.2, 0.24, 0.28, 0.29, 0.3];
    expect(stopsAt(creeping, { patience: 2, minGain: 0.05 })).toBe(4);
  });

  test("a target stops the run as it is reached", () => {
    expect(stopsAt([0.2, 0.5, 0.9], { target: 0.5 })).toBe(1);
  });

  test("a reward may be negative or missing", () => {
    const run = follow([null, -3, null, -2], {}, "reward");
    expect(run.map(({ best }) => best)).toEqual([null, -3, -3, -2]);
  });
});
