/** The requests that a pool's client really sends the stand-in, and spoiled copies. */

import { join } from "node:path";
import { at } from "../../../lib/arrays.ts";
import { Connection } from "../../../lib/pools/connection.ts";
import type { Draw, Served } from "../../../lib/pools/dialect.ts";
import { vllm } from "../../../lib/pools/vllm.ts";
import { startVllm } from "../../servers/stand-ins/vllm.ts";
import { ORACLE_FOLDER, readReference } from "../reference.ts";
import type { Case } from "./check.ts";
import { VLLM_VERSION } from "./environment.ts";

const PLAIN = {
  temperature: 1,
  topK: 0,
  topP: 1,
  minP: 0,
  repetitionPenalty: 1,
  stopIds: [],
};
const DRAWS: [string, Served, Partial<Draw>][] = [
  ["no filter", { type: "base" }, {}],
  [
    "greedy",
    { type: "weights", name: "w" },
    { temperature: 0, stopIds: [276] },
  ],
  [
    "every filter",
    { type: "adapter", name: "a" },
    {
      temperature: 2,
      topK: 5,
      topP: 0.9,
      minP: 0.05,
      repetitionPenalty: 1.2,
      stopIds: [5, 276],
    },
  ],
  [
    "the least temperature",
    { type: "base" },
    { temperature: vllm.ranges.temperature[0] },
  ],
];

export async function requestCases(): Promise<Case[]> {
  const { modelFolder: model, promptIds } = readReference("llama");
  const flags = { enableLora: true, runtimeLora: true, devMode: true };
  const standIn = await startVllm({ model, version: VLLM_VERSION, ...flags });
  const server = new Connection({ label: "vLLM", url: standIn.url, key: null });
  const { signal } = new AbortController();
  const cases: Case[] = [];
  const add = (name: string, judge: string, given: object, refusal?: RegExp) =>
    cases.push({ name, judge, given, refusal });
  const sent = () => standIn.requests.splice(0);
  try {
    await vllm.tokenize(server, "text");
    await vllm.loadAdapter(
      server,
      "a",
      join(ORACLE_FOLDER, "llama", "adapter"),
    );
    const small = sent();

    for (const [name, served, settings] of DRAWS) {
      const draw = {
        ...PLAIN,
        promptIds,
        seed: 2 ** 31 - 1,
        maxTokens: 20,
        ...settings,
      };
      for await (const _ of vllm.stream(server, served, draw, signal));
      const { body } = at(sent(), 0);
      add(`a completion with ${name}`, "completion", { body, draw });
      if (name !== "no filter") continue;
      const spoil = (how: string, change: object, refusal: RegExp) =>
        add(
          `a completion ${how}`,
          "completion",
          { body: { ...body, ...change }, draw },
          refusal,
        );
      spoil("without top_k", { top_k: undefined }, /top_k is 20/);
      spoil("with a misspelt field", { repeat_penalty: 1 }, /repeat_penalty/);
      spoil("with top_p 0", { top_p: 0 }, /top_p must be/);

      const events = [];
      for await (const event of server.stream("/v1/completions", body, signal))
        events.push(event);
      sent();
      add("the stand-in's events", "events", { events });
    }

    await vllm.unloadAdapter(server, "a");
    for (const { route, body } of [...small, ...sent()])
      add(route, "body", { route, body });

    await vllm.loadWeights(server, "label", model);
    await vllm.paused(server);
    const calls = sent().map(({ route, query, body }) => ({
      route,
      query: String(query),
      body,
    }));
    add("a reload of all weights", "reload", { calls, path: model });
    const bare = calls.map((call) => ({ ...call, query: "" }));
    add(
      "a reload whose pause has no mode",
      "reload",
      { calls: bare, path: model },
      /abort/,
    );
  } finally {
    await standIn.kill();
  }
  return cases;
}
