/** Has a real worker play a job's episodes, with an engine that may be scripted. */

import { onTestFinished } from "vitest";
import { range } from "../../lib/arrays.ts";
import { requestSettings } from "../../lib/engine/requests.ts";
import { Environments } from "../../lib/environments/environments.ts";
import { instantiate } from "../../lib/environments/instance.ts";
import { rewardsAndEpisodes } from "../../lib/environments/orders.ts";
import { jobSchema } from "../../lib/job/schema.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { createGrader } from "../../services/grader/grader.ts";
import { oneModel } from "../../services/rollout-worker/worker.ts";
import { openChannel, startWorker } from "../rollout-worker/harness.ts";
import { LINE, model, version } from "../transport/weights-contract.ts";

export const named = (...names) =>
  names.map((name) => ({ type: "environment", name }));

/** `reply` gives text, which is then ended, or the very ids. */
export function scriptedEngine(tokenizer, reply) {
  const calls = [];
  const turns = new Map();
  function sample(request) {
    const turn = turns.get(request.session) ?? 0;
    turns.set(request.session, turn + 1);
    const given = reply(turn, tokenizer.spell(request.promptIds));
    const ids = (
      Array.isArray(given)
        ? given
        : [...tokenizer.encode(given), tokenizer.stopIds[0]]
    ).slice(0, request.maxTokens);
    const finished = request.stopIds.includes(ids.at(-1));
    return [{ ids, logprobs: ids.map(() => -1), finished }];
  }
  return {
    calls,
    held: turns,
    async sample(_, requests) {
      calls.push(requests);
      return requests.map(sample);
    },
    async release(_, sessions) {
      for (const session of sessions) turns.delete(session);
    },
  };
}

/** The options to `play` an environment in this process, as a recipe's is. */
export function inProcess(environment, settings = {}) {
  const open = {
    rewards: environment.rewards ?? [],
    instantiate: (setting, means) => instantiate(environment, setting, means),
  };
  return {
    environments: { use: (_, work) => work(open), close() {} },
    environment: { path: "unused.ts", ...settings },
  };
}

/** One outcome for each row. Other options are the job's. */
export async function play({
  engine,
  tokenizer,
  rows = [{}],
  replies = 1,
  environments = new Environments(),
  grader = createGrader(),
  ...options
}) {
  onTestFinished(() => Promise.all([environments.close(), grader.close()]));
  const job = jobSchema.parse({ model: "m", data: "rows.jsonl", ...options });
  const { queues } = memoryCoordination();
  const weights = new MemoryWeights();
  await weights.begin(LINE, model("qwen3"));
  await weights.publish(version(0), null);
  const models = oneModel(engine, tokenizer);
  const stop = startWorker({ queues, weights, grader, models, environments });
  const { ask } = await openChannel(queues, LINE);
  const rollouts = rows.map(({ prompt = "Go.", gold = null, ...row }, i) => ({
    id: `group-${i}`,
    policy: version(0),
    precision: job.precision,
    request: {
      promptIds: [],
      seeds: range(replies).map((reply) => 100 * i + reply),
      ...requestSettings(job.sampling, tokenizer.stopIds),
    },
    row: {
      messages: prompt === null ? [] : [{ role: "user", content: prompt }],
      gold,
      columns: { prompt, ...row },
      place: `row ${i}`,
    },
    ...rewardsAndEpisodes(job, 4096, "train", i),
    alone: false,
    timeoutSeconds: null,
  }));
  return ask(...rollouts).finally(stop);
}
