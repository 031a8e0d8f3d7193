import { describe, expect, test } from "vitest";
import {
  draft,
  final,
  ORACLE,
  question,
  readAction,
} from "../../recipes/negotiation/actions.ts";
import { game } from "../../recipes/negotiation/game.ts";
import { reset, step } from "../../recipes/negotiation/rules.ts";
import { generated, graderOf } from "./harness.ts";

const grade = graderOf("negotiation");
const DOCUMENT = "50k cap, biometric login, one click";
const ALL = ["Finance", "Security", "UX"];
const json = JSON.stringify;
const ask = (target) => json(question(target, "budget?"));

const played = await generated("negotiation", {}, { split: "eval" });
const rewardAt = async (turn, reply, columns = {}) =>
  (await grade(reply, null, { ...played[turn], ...columns })).reward;

describe("the reward", () => {
  test.each([
    [0, ask("Finance"), 1.71],
    [0, `\`\`\`json\n${ask("Finance")}\n\`\`\``, 0.98],
    [0, ask("All"), -0.17],
    [0, json(final(DOCUMENT)), -1.27],
    [1, ask("Finance"), -0.07],
    [3, json(draft("All", DOCUMENT)), 2],
    [3, json(draft("UX", DOCUMENT)), 2],
    [4, json(final(DOCUMENT)), 2],
    [0, `I say {hello} and ${ask("Finance")}`, 1.23],
    [0, json(question("Finance", "budget?"), null, 1), 1.63],
    [0, json(question("Finance", "budget ".repeat(81))), 1.28],
    [0, json(question("Finance", "")), 1.31],
    [0, json(draft(null, "soon")), -2],
    [0, '{"action_type":"message_expert","target":"Finance"}', -0.5],
    [0, ask("Legal"), -0.5],
    [0, ask("Finance").slice(0, -1), -0.5],
  ])("at turn %d, %j is %d", async (turn, reply, reward) => {
    expect(await rewardAt(turn, reply)).toBeCloseTo(reward, 9);
  });

  test("the oracle's own moves get the most that a move can", async () => {
    const rewards = ORACLE.map((move, turn) => rewardAt(turn, json(move)));
    expect(await Promise.all(rewards)).toEqual(
      [1.71, 1.71, 1.71, 2, 2].map((value) => expect.closeTo(value, 9)),
    );
  });

  test("a draft to All pays no penalty: 2.7467 before the clamp", async () => {
    const { parts } = await grade(
      json(draft("All", DOCUMENT)),
      null,
      played[3],
    );
    const terms = ["form", "move", "oracle", "pace"].map(
      (name) => parts[`negotiation/${name}`],
    );
    expect(terms.reduce((a, b) => a + b)).toBeCloseTo(2.7467, 4);
  });

  test.each([
    ["$50,000", 1.68],
    ["50K", 1.68],
    ["500k", -0.32],
    ["150k", -0.32],
    ["50.5k", -0.32],
  ])("a budget of %s gives %d", async (budget, reward) => {
    const reply = json(final(`${budget} cap, Biometric login, one tap`));
    const scored = await grade(reply, null, { discovered_before: ALL });
    expect(scored.reward).toBeCloseTo(reward, 9);
  });

  test.each([
    [7, 1.71, 0.28],
    [8, 1.36, 0.28],
    [10, 0.76, 0.28],
    [11, 0.76, -0.32],
  ])(
    "at turn %d a question is %d and a poor final %d",
    async (turn, asked, submitted) => {
      expect(await rewardAt(0, ask("Finance"), { turn })).toBeCloseTo(asked, 9);
      const poor = json(final("we will do our best"));
      const columns = { turn, oracle_action: null };
      expect(await rewardAt(4, poor, columns)).toBeCloseTo(submitted, 9);
    },
  );

  test("a row without the state is an error, whatever its prompt says", async () => {
    const { error } = await grade(ask("UX"), null, { prompt: "UX: ? unknown" });
    expect(error).toContain("discovered_before is missing");
  });

  test("a brace or a quote inside a string does not end the action", () => {
    const action = question("UX", 'Is "}" \\ fine?');
    expect(readAction(`Then: ${json(action)} Thanks.`)).toEqual(action);
  });
});

describe("the states", () => {
  test("the built-in topics give 45, of which a seeded 40 are kept", async () => {
    const all = await generated("negotiation", { rows: 100 });
    const count = (index) => all.filter((row) => row.step_idx === index).length;
    expect([-1, 0, 1, 2, 3, 4].map(count)).toEqual([5, 5, 5, 5, 5, 20]);
    expect(await generated("negotiation")).toEqual(all.slice(0, 40));
    expect(await generated("negotiation", {}, { seed: 1 })).not.toEqual(
      all.slice(0, 40),
    );
    const topics = new Set(all.map(({ topic }) => topic));
    expect(played.filter(({ topic }) => topics.has(topic))).toEqual([]);
  });

  test("a recovery state has asked Finance twice", async () => {
    const row = (await generated("negotiation")).find(
      (row) => row.step_idx === -1,
    );
    expect(row).toMatchObject({
      turn: 2,
      discovered_before: ["Finance"],
      oracle_action: json(ORACLE[1]),
    });
    const [system, user] = row.prompt.map(({ content }) => content);
    expect(system).toContain("Finance: ✓ DISCOVERED\nSecurity: ? unknown");
    expect(user).toMatch(/Turn 2 of 15.*1\. .* Finance.*2\. .* Finance/s);
  });

  test("a file gives at most 20 topics, and must be a list of them", async () => {
    const rowsOf = (text) =>
      generated(
        "negotiation",
        { rows: 1000 },
        { file: { name: "topics.json", text } },
      );
    const topics = Array.from({ length: 30 }, (_, index) => `shop ${index}`);
    expect(await rowsOf(json(topics))).toHaveLength(20 * 8 + 5);
    for (const text of ["[]", "[1]", "{}", "shop"]) {
      await expect(rowsOf(text)).rejects.toThrow(
        "topics.json must be a JSON list",
      );
    }
  });

  test("the oracle's moves have the words that overlap is measured on", () => {
    const words = ({ content }) =>
      [...new Set(content.toLowerCase().match(/[a-z0-9]+/g))].sort().join(" ");
    expect(ORACLE.map(words)).toEqual([
      "budget ceiling for hard is launch must prd respect the what",
      "2fa authentication biometric controls include is must prd required the what",
      "a checkout click experience flow is required should single target we what",
      "1 2 2fa 3 50k actions and at biometric budget capped checkout click draft flow for launch login prd required scope security sensitive single ux",
      "1 2 2fa 3 50k a all app as at authentication be below biometric budget cap checkout click costs enforce experience final for implemented launch must or prd security single stay the true ux",
    ]);
  });
});

describe("the game", () => {
  function play(...moves) {
    let state = reset("a shop");
    return moves.map((move) => {
      const outcome = step(state, move);
      state = outcome.state;
      return outcome;
    });
  }
  const [finance, security, ux] = ORACLE;

  test.each([
    ["a perfect game", ORACLE, [0.33, 0.33, 0.33, 0, 1]],
    [
      "a repeat and a broadcast",
      [ux, ux, question("All", "?")],
      [0.33, -0.4, -0.3],
    ],
    ["no action and no target", [null, question(null, "?")], [-0.5, -0.5]],
    ["a lucky guess", [final(DOCUMENT)], [0.5]],
    [
      "one expert left out",
      [finance, security, final(DOCUMENT)],
      [0.33, 0.33, 0.75],
    ],
    [
      "an unmet constraint",
      [finance, security, ux, final("50k, one click")],
      [0.33, 0.33, 0.33, 0],
    ],
  ])("%s", (_, moves, scores) => {
    expect(play(...moves).map(({ score }) => score)).toEqual(scores);
  });

  test("the addressed experts judge a draft, and reveal nothing", () => {
    const [all, one] = play(
      draft("All", "500k, biometric"),
      draft("UX", "tap"),
    );
    expect(all.feedback).toBe(
      "Finance objects. Security approves. UX objects.",
    );
    expect(one).toMatchObject({
      feedback: "UX approves.",
      state: { discovered: [] },
    });
  });

  test("turn 15 ends it with 0", () => {
    const outcomes = play(...Array(15).fill(null));
    expect(outcomes.findIndex(({ done }) => done)).toBe(14);
    expect(outcomes[14].score).toBe(0);
  });

  test("an episode is shown the very prompts that were trained on", () => {
    const episode = game.create({ row: played[0] });
    const first = episode.reset();
    const results = ORACLE.map((move) => episode.step({ text: json(move) }));
    expect([
      first,
      ...results.slice(0, 4).map(({ observation }) => observation),
    ]).toEqual(played.slice(0, 5).map(({ prompt }) => prompt));
    expect(results[4]).toEqual({ rewards: { final: 1 }, done: true });
  });
});
