import { describe, expect, test } from "vitest";
import { jsonLines, loadFiles, OWN_REWARD } from "./load.ts";

const system = { role: "system", content: "S" };
const user = { role: "user", content: "Q" };
const reply = { role: "assistant", content: "7" };

const load = async (row, data = {}, rest = {}) =>
  (await loadFiles({ "a.jsonl": jsonLines([row]) }, data, rest)).train[0];

test.each([
  ["verl's", { prompt: [user], reward_model: { ground_truth: 7 } }],
  ["verl's, flattened", { prompt: [user], "reward_model.ground_truth": 7 }],
  ["TRL's prompt-only", { prompt: [user], solution: "7" }],
  ["TRL's prompt-completion", { prompt: "Q", completion: " 7" }],
  ["TRL's conversational", { prompt: [user], completion: [reply] }],
  ["TRL's language modelling", { messages: [user, reply] }],
  [
    "typed parts",
    { prompt: [{ ...user, content: [{ type: "text", text: "Q" }] }], gold: 7 },
  ],
])("%s layout gives the prompt and the gold", async (_, row) => {
  expect(await load(row)).toMatchObject({ messages: [user], gold: "7" });
});

test.each([
  [{ prompt: "task.turns.0.text", gold: "Info.answers[-1]" }],
  [{ prompt: "task.turns[0].text", gold: "a.b" }],
])("nested fields are mapped by %j", async (fields) => {
  const task = { turns: [{ text: "Q" }] };
  const row = { task, info: { answers: [1, 7] }, "a.b": 7, answer: 0 };
  const expected = { messages: [user], gold: "7", columns: row };
  expect(await load(row, { fields })).toMatchObject(expected);
  const train = { path: "a.jsonl", fields: { gold: fields.gold } };
  const overridden = { train, fields: { ...fields, gold: "answer" } };
  expect(await load(row, overridden)).toMatchObject(expected);
});

test("a path that leads nowhere is named", async () => {
  const fields = { gold: "info.constructor" };
  await expect(load({ prompt: "Q", info: {} }, { fields })).rejects.toThrow(
    'line 1: there is no gold column ("info.constructor")',
  );
});

test("a reward that compares needs a gold, and others do not", async () => {
  const row = { prompt: "Q", solution: "x" };
  const none = { fields: { gold: false } };
  expect((await load(row, none, OWN_REWARD)).gold).toBeNull();
  await expect(load({ prompt: "Q" }, {}, { rewards: "math" })).rejects.toThrow(
    "there is no gold column",
  );
});

test("a row that the code reward could never pass is refused", async () => {
  await expect(load({ prompt: "Q" }, {}, { rewards: "code" })).rejects.toThrow(
    /^a\.jsonl, line 1: .*tests/,
  );
});

test("an environment's rows need no prompt and no gold", async () => {
  const rest = { environment: "./game.ts", ...OWN_REWARD };
  const bare = { messages: [], gold: null };
  expect(await load({ topic: "T" }, {}, rest)).toMatchObject(bare);
  const fields = { prompt: false };
  expect(await load({ prompt: "Q" }, { fields }, rest)).toMatchObject(bare);
  await expect(load({ topic: "T" })).rejects.toThrow("no prompt column");
});

test.each([
  ["calculator", { input: "Q", gold: 1 }, "no prompt column"],
  ["python", { prompt: "Q", target: 1 }, "no gold column"],
  ["./game.ts", { topic: "T" }, "no gold column"],
])(
  "under %s, the number reward refuses %j",
  async (environment, row, fault) => {
    const rest = { environment, rewards: "number" };
    await expect(load(row, {}, rest)).rejects.toThrow(fault);
  },
);

describe("an SFT row", () => {
  const loadSft = (row, fields?) =>
    loadFiles(
      { "a.jsonl": '{"prompt": "P", "gold": 1}', "b.jsonl": jsonLines([row]) },
      { system: "S" },
      { sft: { data: { path: "b.jsonl", fields } } },
    );
  const call = { role: "assistant", content: null, tool_calls: [{ id: "1" }] };

  test.each([
    [{ messages: [user, reply] }, [user, reply]],
    [{ prompt: [user], completion: [reply] }, [user, reply]],
    [{ prompt: "Q", completion: "7" }, [system, user, reply]],
    [{ question: "Q", answer: 7 }, [system, user, reply]],
    [{ messages: [user, call] }, [user, { ...call, content: "" }]],
  ])("may be %j", async (row, messages) => {
    expect((await loadSft(row)).sft).toMatchObject([{ messages }]);
  });

  test("may have its reply mapped, and is in the hash", async () => {
    const fields = { reply: "out.text" };
    const one = await loadSft({ prompt: "Q", out: { text: "7" } }, fields);
    const other = await loadSft({ prompt: "Q", out: { text: "8" } }, fields);
    expect(one.sft[0].messages).toEqual([system, user, reply]);
    expect(one.hash).not.toBe(other.hash);
  });

  test("needs a reply", async () => {
    await expect(loadSft({ messages: [user] })).rejects.toThrow(
      "b.jsonl, line 1: there is no reply column",
    );
  });
});
