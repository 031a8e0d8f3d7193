/**
 * `npm run bench:sampling`: what filters and stops cost, and what a session saves,
 * on the quickstart's model. Variants take turns, and each counts its best round.
 */

import { at, range } from "../lib/arrays.ts";
import type { SampleRequest } from "../lib/engine/engine.ts";
import { startEngine } from "../lib/engine/start.ts";
import { loadJob } from "../lib/job/load.ts";
import { locateModel } from "../lib/model/locate.ts";
import { loadTokenizer } from "../lib/model/tokenizer.ts";

const ROUNDS = 4;
const PROMPTS = 8;
const TURNS = 6;

const SETTINGS: Record<string, Partial<SampleRequest>> = {
  none: {},
  "topK: 40": { topK: 40 },
  "topP: 0.9": { topP: 0.9 },
  "minP: 0.05": { minP: 0.05 },
  "repetitionPenalty: 1.05": { repetitionPenalty: 1.05 },
  "stop, never met": { stop: ["</never>"] },
};

const { model } = loadJob("quickstart", []);
const { folder } = await locateModel(model.name, {
  revision: model.revision ?? undefined,
});
const { encode, encodeChat } = loadTokenizer(folder);
const engine = await startEngine({
  folder,
  precision: "bf16",
  longestSequence: 512,
});

/** One reply to each prompt, so that no setting gains by replies that are alike. */
function requests(count: number, maxTokens: number): SampleRequest[] {
  return range(count).map((seed) => ({
    promptIds: encodeChat([
      { role: "user", content: `Tell a story about the number ${seed}.` },
    ]),
    seeds: [seed],
    temperature: 1,
    maxTokens,
    stopIds: [],
  }));
}

async function converse(keep: boolean): Promise<void> {
  const sessions = range(PROMPTS).map(String);
  const answer = encode(" And what happened then, on the next day?".repeat(3));
  let turn = requests(PROMPTS, 8).map((request, i) => ({
    ...request,
    session: keep ? sessions[i] : undefined,
  }));
  for (const _ of range(TURNS)) {
    const groups = await engine.sample(null, turn);
    turn = turn.map((request, i) => ({
      ...request,
      promptIds: request.promptIds.concat(at(at(groups, i), 0).ids, answer),
    }));
  }
  await engine.release(null, sessions);
}

async function compare(
  variants: [name: string, work: () => Promise<unknown>][],
): Promise<void> {
  const best = variants.map(() => ({ seconds: Infinity, tokens: 0 }));
  for (const _ of range(ROUNDS)) {
    for (const [index, [, work]] of variants.entries()) {
      const before = (await engine.usage()).tokens.sampled;
      const start = performance.now();
      await work();
      const seconds = (performance.now() - start) / 1000;
      const tokens = (await engine.usage()).tokens.sampled - before;
      if (seconds < at(best, index).seconds) best[index] = { seconds, tokens };
    }
  }
  console.table(
    best.map(({ seconds, tokens }, index) => ({
      variant: at(variants, index)[0],
      "tokens computed": tokens,
      seconds: Number(seconds.toFixed(2)),
      "over the first": Number((seconds / at(best, 0).seconds).toFixed(2)),
    })),
  );
}

try {
  await compare(
    Object.entries(SETTINGS).map(([name, settings]) => {
      const batch = requests(32, 16).map((one) => ({ ...one, ...settings }));
      return [name, () => engine.sample(null, batch)];
    }),
  );
  await compare([
    ["each turn afresh", () => converse(false)],
    ["sessions", () => converse(true)],
  ]);
} finally {
  await engine.close();
}
