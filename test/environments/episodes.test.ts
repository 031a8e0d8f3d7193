/** The episode loop, with SmolLM2's tokenizer and a scripted policy. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { loadData } from "../../lib/data/dataset.ts";
import { rewardsAndEpisodes } from "../../lib/environments/orders.ts";
import { calculatorTool } from "../../lib/environments/tools/calculator.ts";
import { demonstrationOf } from "../../lib/environments/tools/demonstration.ts";
import { toolFormatOf } from "../../lib/environments/tools/formats.ts";
import { OutageError } from "../../lib/errors.ts";
import { loadJob } from "../../lib/job/load.ts";
import { jobSchema } from "../../lib/job/schema.ts";
import { locateModel } from "../../lib/model/locate.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { packageRoot } from "../../lib/package.ts";
import { sequencesOf } from "../../lib/transport/messages.ts";
import {
  decodeOutcome,
  encodeOutcome,
} from "../../lib/transport/redis/wire.ts";
import { SMOLLM2 } from "../oracle/reference.ts";
import { inProcess, named, play, scriptedEngine } from "./harness.ts";
import { FORGETFUL, HERMES, LLAMA } from "./templates.ts";

const tokenizer = loadTokenizer(
  (await locateModel(SMOLLM2.name, SMOLLM2)).folder,
);
const { encode, spell, stopIds } = tokenizer;
const QWEN3 = join(
  packageRoot,
  "../shared/data/models/Qwen3-0.6B/chat_template.jinja",
);

async function scripted(script, options) {
  const reply = Array.isArray(script) ? (turn) => script[turn] : script;
  const engine = scriptedEngine(tokenizer, reply);
  const groups = await play({ engine, tokenizer, ...options });
  const prompts = engine.calls.map(([{ promptIds }]) => promptIds);
  return { engine, groups, prompts, reply: groups[0].replies?.[0] };
}

/** Answers "Again." until the policy says "bye". */
const chat = {
  rewards: ["turns", "never"],
  create: () => ({
    reset: () => undefined,
    step: ({ text }) => ({
      observation: "Again.",
      rewards: { turns: 1 },
      done: text.endsWith("bye"),
    }),
  }),
};
const chatting = (settings) => ({
  ...inProcess(chat, settings),
  rewards: named("turns", "never"),
});

const trained = ({ ids, mask }) => ids.filter((_, i) => mask[i]);
const tagged = (name, input) =>
  `<tool_call>\n${JSON.stringify({ name, arguments: input })}\n</tool_call>`;
const SUM = tagged("calculator", { expression: "6 * 7" });
const calculating = { environment: "calculator", rows: [{ gold: "42" }] };

test("ids that the encoder would merge reach the next turn and the learner, and a tool's carry no loss", async () => {
  const apart = [...encode(" rain"), ...encode("bow")];
  expect([apart.length, encode(" rainbow").length]).toEqual([2, 1]);
  const first = [...apart, ...encode(SUM), stopIds[0]];
  const second = [...encode("42"), stopIds[0]];
  const { prompts, groups, reply } = await scripted(
    [first, second],
    calculating,
  );

  const [before, after] = prompts;
  const sampled = [...before, ...first];
  expect(after.slice(0, sampled.length)).toEqual(sampled);
  expect(spell(after.slice(sampled.length))).toBe(
    "\n<|im_start|>user\n<tool_response>\n42\n</tool_response><|im_end|>\n<|im_start|>assistant\n",
  );
  const [sequence, ...others] = sequencesOf(groups[0], reply);
  expect([sequence.ids, others]).toEqual([[...after, ...second], []]);
  expect(trained(sequence)).toEqual([...first, ...second]);
  expect(reply).toMatchObject({
    actions: [first.length, second.length],
    text: "42",
    grade: { reward: 1 },
  });
  expect(decodeOutcome(encodeOutcome(groups[0]))).toEqual(groups[0]);
});

test.for([
  ["a template like Qwen3's", () => FORGETFUL],
  ["Qwen3's template", () => existsSync(QWEN3) && readFileSync(QWEN3, "utf8")],
])(
  "under %s, a reply that follows a think block is trained in the context that it was sampled from",
  async ([, read], { skip }) => {
    const text = read() || skip(`There is no ${QWEN3}.`);
    const thought = "<think>\nHm.\n</think>\n\nHello";
    const { prompts, groups, reply } = await scripted([thought, "bye"], {
      ...chatting(),
      template: { text },
    });
    const messages = [{ role: "user", content: "Go." }, ...reply.transcript];
    const rendered = tokenizer.withTemplate({ text }).renderChat(messages);
    expect(rendered).not.toContain("Hm.");

    const [{ ids, mask }] = sequencesOf(groups[0], reply);
    const starts = ids.flatMap((_, i) => (mask[i] && !mask[i - 1] ? [i] : []));
    expect(starts.map((start) => ids.slice(0, start))).toEqual(prompts);
    expect(spell(prompts[1])).toBe(
      `<|im_start|>user\nGo.<|im_end|>\n<|im_start|>assistant\n${thought}<|im_end|>\n<|im_start|>user\nAgain.<|im_end|>\n<|im_start|>assistant\n`,
    );
  },
);

test("rewards are summed by name, from 0, and the transcript has every turn", async () => {
  const { reply, engine } = await scripted(["a", "bye"], chatting());
  expect(reply.grade.parts).toEqual({ turns: 2, never: 0 });
  expect(reply.finished).toBe(true);
  expect(reply.transcript.map(Object.values)).toEqual([
    ["assistant", "a"],
    ["user", "Again."],
    ["assistant", "bye"],
    ["user", "Again."],
  ]);
  expect(engine.held.size).toBe(0);
});

test("the template ends a turn that the token cap cut off, at no loss", async () => {
  const { prompts, reply } = await scripted(["one two three", "bye"], {
    ...chatting(),
    sampling: { maxTokens: 2 },
  });
  expect(spell(prompts[1])).toContain("one two<|im_end|>\n<|im_start|>user");
  expect(spell(trained(reply))).toBe("one twobye<|im_end|>");
});

test("without history, each turn is a sequence of its own", async () => {
  const { groups, reply } = await scripted(["a", "bye"], {
    ...chatting({ history: false }),
    template: { raw: true },
  });
  const sequences = sequencesOf(groups[0], reply);
  expect(sequences.map(({ ids }) => spell(ids))).toEqual([
    "Go.a<|im_end|>",
    "Again.bye<|im_end|>",
  ]);
  expect(sequences.map((one) => trained(one).length)).toEqual(reply.actions);
});

describe("limits", () => {
  test("the turn limit cuts an episode off, with the rewards so far", async () => {
    const { reply } = await scripted(() => "a", chatting({ maxTurns: 3 }));
    expect(reply).toMatchObject({ finished: false, grade: { reward: 3 } });
  });

  test("so does the token limit, which no sequence passes", async () => {
    const limits = { maxTurns: 99, maxTokens: 80 };
    const { reply } = await scripted(() => "a ".repeat(20), chatting(limits));
    expect(reply).toMatchObject({ finished: false, segments: [80] });
  });

  test("a first prompt that does not fit fails, and is not cut", async () => {
    const { groups } = await scripted([], chatting({ maxTokens: 10 }));
    expect(groups[0].message).toMatch(/first prompt has 3\d tokens.*within 10/);
  });

  test("a call at the last turn leaves the episode cut off", async () => {
    const { reply } = await scripted([`42 ${SUM}`], {
      ...calculating,
      environment: { type: "calculator", maxTurns: 1 },
    });
    expect(reply).toMatchObject({ finished: false, grade: { reward: 0 } });
  });
});

describe("tool calls", () => {
  const bare = '{"name": "calculator", "parameters": {"expression": "6*7"}}';

  test.for([
    ["Hermes", () => HERMES, SUM],
    ["Llama", () => LLAMA, bare],
    ["Qwen3", () => existsSync(QWEN3) && readFileSync(QWEN3, "utf8"), SUM],
  ])(
    "in %s's format read as its template writes them",
    async (row, { skip }) => {
      const [, read, call] = row;
      const text = read() || skip(`There is no ${QWEN3}.`);
      const { prompts } = await scripted([call, "42"], {
        ...calculating,
        template: { text },
      });
      const { call: _, ...schema } = calculatorTool;
      const whole = tokenizer.withTemplate({ text }).renderChat(
        [
          { role: "user", content: "Go." },
          { role: "assistant", content: call },
          { role: "tool", content: "42" },
        ],
        { tools: [{ type: "function", function: schema }] },
      );
      expect(spell(prompts[1])).toBe(whole);
    },
  );

  test("a template without tools has them listed in the first message", async () => {
    const { prompts } = await scripted(["42"], calculating);
    expect(spell(prompts[0])).toMatch(
      /user\n.*"name":"calculator".*<tool_call>.*\n\nGo\./s,
    );
  });

  test("a wrong call is answered with its mistake", async () => {
    const calls = [
      tagged("abacus", {}),
      tagged("calculator", { expression: 7 }),
      "<tool_call>{oops}</tool_call>",
      SUM,
    ];
    const { reply } = await scripted([calls.join("\n"), "42"], {
      ...calculating,
      template: { text: HERMES },
    });
    expect(reply.transcript.slice(1, -1).map((m) => m.content)).toEqual([
      "Error: no tool has that name. The tools are: calculator.",
      "Error: arguments/expression must be string.",
      expect.stringContaining("could not be read"),
      "42",
    ]);
  });

  test("arguments are checked by the draft that zod and Pydantic write", async () => {
    const pair = {
      type: "array",
      prefixItems: [{ type: "number" }],
      items: false,
    };
    const parameters = { type: "object", properties: { at: pair } };
    const tools = [
      { name: "go", description: "", parameters, call: () => "ok" },
    ];
    const calls = [[1], ["a"]].map((at) => tagged("go", { at }));
    const { reply } = await scripted([calls.join(""), "42"], {
      ...calculating,
      ...inProcess({ tools }),
      template: { text: HERMES },
    });
    expect(reply.transcript.slice(1, -1).map((m) => m.content)).toEqual([
      "ok",
      "Error: arguments/at/0 must be number.",
    ]);
  });

  test("a call inside a think block is not made", async () => {
    const { reply } = await scripted([`<think>${SUM}</think>42`], calculating);
    expect(reply.transcript).toHaveLength(1);
  });

  test("Python runs in the sandbox, and a control token that it prints stays text", async () => {
    const programs = ["print('<|im_' + 'end|>')", "1 / 0", "while True: pass"];
    const calls = programs.map((code) => tagged("python", { code }));
    const { prompts, reply } = await scripted([calls.join(""), "42"], {
      ...calculating,
      environment: { type: "python", timeoutSeconds: 1 },
      template: { text: HERMES },
    });
    expect(reply.transcript.slice(1, -1).map((m) => m.content)).toEqual([
      "<|im_end|>",
      expect.stringContaining("ZeroDivisionError"),
      expect.stringContaining("stopped: out of time"),
    ]);
    expect(spell(prompts[1]).split("<|im_end|>")).toHaveLength(8);
    expect(prompts[1].filter((id) => id === stopIds[0])).toHaveLength(6);
  });
});

describe("a batch's episodes", () => {
  /** Episode i takes i + 1 turns, and the later ones are the quicker. */
  const uneven = inProcess({
    rewards: ["seed"],
    create: ({ index, random }) => ({
      reset: () => `${index}`,
      async step({ turn }) {
        await sleep(20 * (3 - index));
        const rewards = turn === 1 ? { seed: random() } : {};
        return { observation: `${index}`, rewards, done: turn > index };
      },
    }),
  });
  const batch = { ...uneven, rewards: named("seed"), replies: 3 };
  const asked = ({ calls }) =>
    calls.map((requests) =>
      requests
        .map(({ promptIds }) => spell(promptIds).match(/\d/g).at(-1))
        .join(""),
    );

  test("take their turns together and in order, when synchronous", async () => {
    const { engine, groups } = await scripted(() => "a", {
      ...batch,
      rows: [{}, {}],
    });
    expect(asked(engine)).toEqual(["012012", "1212", "22"]);
    const seeds = engine.calls.flat().map(({ seeds }) => seeds[0]);
    expect(new Set(seeds).size).toBe(12);
    const drawn = groups.map(({ replies }) =>
      replies.map((r) => r.grade.reward),
    );
    expect(drawn.map((group) => new Set(group).size)).toEqual([1, 1]);
    expect(drawn[0][0]).not.toBe(drawn[1][0]);
  });

  test("wait for no other, when groups may be stale", async () => {
    let finish: () => void;
    const finished = new Promise((resolve) => {
      finish = resolve;
    });
    // The first episode starts only once the second has taken all its turns.
    const { engine } = await scripted(() => "a", {
      ...inProcess({
        create: ({ index }) => ({
          reset: async () => `${index === 0 ? await finished : index}`,
          step: ({ turn }) => ({ observation: `${index}`, done: turn === 2 }),
          close: () => finish(0),
        }),
      }),
      replies: 2,
      rollouts: { maxStaleness: 1 },
    });
    expect(asked(engine)).toEqual(["1", "1", "0", "0"]);
  });
});

describe("a failed episode", () => {
  const failing = (fails) => ({
    ...inProcess({
      rewards: ["won"],
      create: (context) => ({
        reset: () => undefined,
        step: () => fails(context) ?? { done: true, rewards: { won: 1 } },
      }),
    }),
    rewards: named("won"),
    replies: 3,
  });
  const raise = (error) => {
    throw error;
  };

  test("is played again, and then left out, but never scores 0", async () => {
    const tries = [0, 0, 0];
    const { groups } = await scripted(
      () => "a",
      failing(({ index }) =>
        tries[index]++ < index ? raise(new Error("no board")) : undefined,
      ),
    );
    const { replies } = groups[0];
    expect(tries).toEqual([1, 2, 2]);
    expect(replies.map(({ grade }) => grade.reward)).toEqual([1, 1, null]);
    expect(replies[2].grade.error).toBe("The environment failed: no board");
    expect(sequencesOf(groups[0], replies[2])).toEqual([]);
  });

  test.each([
    [{}, /step returned a wrong value.*an observation, or done/],
    [{ done: true, reward: 1 }, /step returned a wrong value.*"reward"/],
    [{ done: true, rewards: { won: NaN } }, /rewards\.won/],
    [{ done: true, rewards: { wno: 1 } }, /a reward named "wno"/],
  ])("is one whose step gives %j", async (result, message) => {
    const { groups } = await scripted(
      () => "a",
      failing(() => result),
    );
    expect(groups[0]).toMatchObject({ type: "failure", cause: "rollout" });
    expect(groups[0].message).toMatch(message);
  });

  test("is one with no prompt, from its row or from reset", async () => {
    const rows = [{ prompt: null }];
    const { groups } = await scripted(["a"], { ...chatting(), rows });
    expect(groups[0].message).toMatch(
      /its row has no prompt, and reset gave none/,
    );
  });

  test("is not put on its prompt when the sandbox is away", async () => {
    const away = failing(() => raise(new OutageError("No grader answers.")));
    const { groups, engine } = await scripted(() => "a", away);
    expect(groups[0]).toMatchObject({ type: "failure", cause: "outage" });
    expect(engine.held.size).toBe(0);
  });
});

test("with evalOnly, only an evaluation plays, and by the environment's rewards", () => {
  const job = jobSchema.parse({
    model: "m",
    data: "rows.jsonl",
    environment: { path: "game.ts", evalOnly: true },
    rewards: ["number", ...named("won")],
  });
  const [train, held] = ["train", "eval"].map((split) =>
    rewardsAndEpisodes(job, 512, split, 0),
  );
  expect(train).toEqual({ rewards: [job.rewards[0]] });
  expect(held).toMatchObject({
    rewards: [job.rewards[1]],
    episodes: { context: 512 },
  });
});

test("the stock example's demonstration is, token for token, an episode that scores in full", async () => {
  const job = loadJob(join(packageRoot, "examples/stock-tool/job.yaml"), []);
  const { train, sft } = await loadData(job);
  const { columns } = train.at(0);
  const call = `<tool_call>{"name":"look_up","arguments":{"item":"nails"}}</tool_call>`;
  const play = (field) =>
    scripted(
      (turn, prompt) =>
        turn === 0 ? call : new RegExp(`"${field}":(\\d+)`).exec(prompt)[1],
      {
        environment: job.environment,
        rewards: job.rewards,
        rows: [{ ...columns, prompt: columns.question }],
      },
    );
  const { reply } = await play("count");
  expect(reply.grade.parts).toEqual({ right: 1, lookedUp: 1 });
  expect((await play("price")).reply.grade.reward).toBeCloseTo(0.2);

  // Their records are drawn apart.
  const form = (ids) =>
    spell(ids)
      .replace(/"\w+":\d+|\d+/g, "N")
      .trim();
  const { ids, mask } = encodeDemonstration(tokenizer, sft.at(0));
  expect(form(ids)).toBe(form(reply.ids));
  expect(form(trained({ ids, mask }))).toBe(form(trained(reply)));
});

function encodeDemonstration(tokenizer, row) {
  const { messages, tools } = demonstrationOf(row, toolFormatOf(tokenizer));
  return tokenizer.encodeSupervised(messages, "replies", { tools });
}

describe("a demonstration with tools", () => {
  const { call: _, ...schema } = calculatorTool;
  const call = { name: "calculator", arguments: { expression: "6*7" } };
  const rowOf = (tool_calls, tools) => ({
    messages: [
      { role: "user", content: "Go." },
      { role: "assistant", content: "", tool_calls },
      ...tool_calls.map(() => ({ role: "tool", content: "42" })),
      { role: "assistant", content: "42" },
    ],
    columns: { tools },
  });
  const plain = `<tool_call>${JSON.stringify(call)}</tool_call>`;
  const spaced = (key) =>
    `{"name": "calculator", "${key}": {"expression": "6*7"}}`;

  test.each([
    ["SmolLM2's", undefined, [call], plain],
    [
      "SmolLM2's, with two calls,",
      undefined,
      [call, call],
      `${plain}\n${plain}`,
    ],
    [
      "Hermes's",
      HERMES,
      [call],
      `<tool_call>\n${spaced("arguments")}\n</tool_call>`,
    ],
    ["Llama's", LLAMA, [call], spaced("parameters")],
  ])(
    "in %s template has an episode's ids and mask",
    async (_, text, calls, said) => {
      const template = { text };
      const { reply } = await scripted([said, "42"], {
        ...calculating,
        template,
      });
      const { ids, mask } = encodeDemonstration(
        tokenizer.withTemplate(template),
        rowOf(calls, [schema]),
      );
      // The template's newline follows the last reply.
      expect([ids.slice(0, -1), mask.slice(0, -1)]).toEqual([
        reply.ids,
        reply.mask,
      ]);
    },
  );

  test("may be wrapped and quoted, as OpenAI's are", () => {
    const wrapped = (inner) => ({ id: "a", type: "function", function: inner });
    const quoted = { ...call, arguments: JSON.stringify(call.arguments) };
    const row = rowOf([wrapped(quoted)], JSON.stringify([wrapped(schema)]));
    expect(encodeDemonstration(tokenizer, row)).toEqual(
      encodeDemonstration(tokenizer, rowOf([call], [schema])),
    );
  });

  test.each([
    [[{ ...call, arguments: "{oops" }], [schema], /^tool_calls must be/],
    [[call], "a calculator", /^tools must be/],
  ])("with %j and %j is refused", (calls, tools, message) => {
    const row = rowOf(calls, tools);
    expect(() => encodeDemonstration(tokenizer, row)).toThrow(message);
  });

  test("is not what a plain row with a column named tools is", () => {
    const { messages } = rowOf([]);
    const chat = [messages[0], messages.at(-1)];
    const row = { messages: chat, columns: { tools: "hammer, saw" } };
    expect(encodeDemonstration(tokenizer, row)).toEqual(
      tokenizer.encodeSupervised(chat, "replies"),
    );
  });
});
