import { describe, expect, test, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { OutageError } from "../../lib/errors.ts";
import { PoolClient } from "../../lib/pools/client.ts";
import { Connection } from "../../lib/pools/connection.ts";
import { BASE } from "../../lib/pools/dialect.ts";
import { newLabel } from "../../lib/pools/names.ts";
import { locatePool } from "../../lib/pools/pool.ts";
import { readReply } from "../../lib/pools/reply.ts";
import { writeTrialModel } from "../../lib/pools/trial.ts";
import { readCheckpoint } from "../servers/stand-ins/model.ts";
import {
  completions,
  distance,
  logprobsUnder,
  MODEL,
  register,
  scratch,
  startServer,
  TYPES,
  tokenizer,
} from "./servers.ts";

const REQUEST = {
  promptIds: tokenizer.encode("2 + 2"),
  seeds: [1],
  temperature: 1,
  maxTokens: 8,
  stopIds: [],
};
const GREEDY = { ...REQUEST, temperature: 0, maxTokens: 40 };
const checkpoint = readCheckpoint(MODEL);

function errorOf({ ids, logprobs }, temperature = 1) {
  const { promptIds } = REQUEST;
  const mask = [...promptIds.map(() => 0), ...ids.map(() => 1)];
  const sequence = { ids: [...promptIds, ...ids], mask };
  return distance(
    logprobs,
    logprobsUnder(checkpoint, null, sequence, temperature),
  );
}

function connect(type, standIns, options = {}) {
  const pool = locatePool("gpus", register(type, standIns).servers);
  const servers = pool.servers.map((server) => new Connection(server));
  const client = new PoolClient({ ...pool, servers, ...options });
  async function sample(request = REQUEST, served = BASE) {
    const { signal } = new AbortController();
    const group = client.group({ served, spell: tokenizer.spell, signal });
    return (await group([request]))[0];
  }
  return { sample, servers, dialect: pool.dialect };
}

test("no sampling option is left to the model's generation config", async () => {
  const generationConfig = {
    temperature: 0.1,
    top_k: 1,
    top_p: 0.1,
    min_p: 0.9,
    repetition_penalty: 3,
  };
  const flags = { generationConfig, logprobsMode: "processed_logprobs" };
  const { sample } = connect("vllm", [await startServer("vllm", flags)]);
  const replies = await sample({ ...REQUEST, seeds: range(4), maxTokens: 20 });
  expect(new Set(replies.map(({ ids }) => String(ids))).size).toBe(4);
  for (const reply of replies) {
    expect(reply.ids).toHaveLength(20);
    expect(errorOf(reply)).toBeLessThan(1e-4);
  }
});

test("a cap of the server's own is not taken for the job's", async () => {
  const { sample } = connect("vllm", [
    await startServer("vllm", { maxNewTokens: 3 }),
  ]);
  await expect(sample()).rejects.toThrow("ended a reply after 3 of 8 tokens");
});

test("a reply ends as its JSON object closes, and the rest is not read", async () => {
  const tokens = tokenizer
    .encode('{"a": "}"} and so on')
    .map((id) => ({ id, logprob: -1 }));
  async function* stream() {
    while (tokens.length > 0) yield tokens.shift();
  }
  const request = { ...REQUEST, maxTokens: 99, stopAfterJson: true };
  const { ids, finished } = await readReply(stream(), request, tokenizer.spell);
  expect([tokenizer.decode(ids), finished]).toEqual(['{"a": "}"}', true]);
  expect(tokenizer.decode(tokens.map(({ id }) => id))).toBe(" and so on");
});

test("SGLang's seeded replies differ within a group", async () => {
  const { sample } = connect("sglang", [
    await startServer("sglang", { deterministic: true }),
  ]);
  const ask = () => sample({ ...REQUEST, seeds: [2 ** 47, 2 ** 47 + 1] });
  const [first, second] = await ask();
  expect(first.ids).not.toEqual(second.ids);
  expect(await ask()).toEqual([first, second]);
});

describe.each(TYPES)("%s", (type) => {
  test("is sent each filter", async () => {
    const { sample } = connect(type, [await startServer(type)]);
    const [greedy] = await sample(GREEDY);
    for (const filter of [{ topK: 1 }, { topP: 1e-6 }, { minP: 1 }]) {
      const [reply] = await sample({ ...GREEDY, temperature: 1, ...filter });
      expect(reply.ids).toEqual(greedy.ids);
    }
    const [penalised] = await sample({ ...GREEDY, repetitionPenalty: 2 });
    expect(penalised.ids).not.toEqual(greedy.ids);
  });

  test("ends a reply with the token that completes its stop", async () => {
    const server = await startServer(type, { deterministic: true });
    const { sample } = connect(type, [server]);
    const long = { ...REQUEST, maxTokens: 40 };
    const [{ ids, finished }] = await sample(long);
    expect([ids.length, finished]).toEqual([40, false]);
    const end = ids.findLastIndex(
      (id, place) =>
        ids.indexOf(id) === place && /^[!-~]$/.test(tokenizer.spell([id])),
    );
    expect(end).toBeGreaterThan(0);
    // More stop strings than vLLM takes.
    const stop = [
      ...range(6).map((n) => `never ${n}`),
      tokenizer.spell([ids[end]]),
    ];
    for (const stops of [{ stopIds: [ids[end]] }, { stop }]) {
      const [reply] = await sample({ ...long, ...stops });
      expect(reply).toMatchObject({
        ids: ids.slice(0, end + 1),
        finished: true,
      });
      expect(errorOf(reply)).toBeLessThan(1e-4);
    }
  });

  test.each(["abort", "error", "reset", "short", 429, 500, 503])(
    "has a reply sampled again after the fault %s",
    async (fault) => {
      const server = await startServer(type);
      server.faults.push(fault);
      const [reply] = await connect(type, [server]).sample();
      expect(completions(server)).toHaveLength(2);
      expect(reply.ids).toEqual(server.samples.at(-1).ids);
      expect(reply.logprobs).toHaveLength(8);
    },
  );

  test("has its refusal passed on in its own words, and not tried again", async () => {
    const server = await startServer(type, { maxModelLen: 10 });
    await expect(connect(type, [server]).sample()).rejects.toThrow(
      /^Sampling on server 1 of pool "gpus": .*maximum context length/,
    );
    expect(completions(server)).toHaveLength(1);
  });

  test("samples nothing for an adapter that it lacks, and no prompt is blamed", async () => {
    const server = await startServer(type, { servedModelName: "a:b" });
    const { sample } = connect(type, [server], { patienceMs: 1 });
    await expect(
      sample(REQUEST, { type: "adapter", name: "gone" }),
    ).rejects.toThrow(OutageError);
    expect(server.samples).toEqual([]);
  });

  test("gives no reply that a restart has put on the base model", async () => {
    const server = await startServer(type);
    const { sample, dialect, servers } = connect(type, [server]);
    const folder = scratch();
    await writeTrialModel(MODEL, folder);
    const load = () => dialect.loadWeights(servers[0], newLabel("v1"), folder);
    const served = { type: "weights", name: "v1" };
    await load();
    await sample(REQUEST, served);

    // It has the version again by the time that it is asked what it has.
    await server.restart();
    server.before = async ({ route }) => {
      if (!/_info$/.test(route)) return;
      server.before = undefined;
      await load();
    };
    const [reply] = await sample(REQUEST, served);
    const used = server.samples.map(({ weights }) => weights[0].folder);
    expect(used).toEqual([folder, MODEL, folder]);
    expect(errorOf(reply, 2)).toBeLessThan(1e-4);
  });
});

test("vLLM keeps no label that it was given after a restart", async () => {
  const server = await startServer("vllm");
  const { dialect, servers } = connect("vllm", [server]);
  const post = servers[0].post.bind(servers[0]);
  servers[0].post = async (path, ...rest) => {
    const answer = await post(path, ...rest);
    if (path === "/collective_rpc") await server.restart();
    return answer;
  };
  await expect(dialect.loadWeights(servers[0], "v1@0", MODEL)).rejects.toThrow(
    "restarted",
  );
  expect(await dialect.label(servers[0])).not.toBe("v1@0");
});

test("groups spread over the servers, each on one, within the limit", async () => {
  const standIns = [await startServer("vllm"), await startServer("vllm")];
  const { sample } = connect("vllm", standIns, { concurrency: 3 });
  const holding = Promise.all(standIns.map((server) => server.hold()));
  const groups = range(4).map((id) =>
    sample({ ...REQUEST, promptIds: [id], seeds: range(5) }),
  );
  await holding;
  await vi.waitUntil(
    () => standIns.every((one) => one.mostAtOnce >= 3),
    60_000,
  );
  for (const server of standIns) server.release();
  await Promise.all(groups);
  for (const server of standIns) {
    const prompts = server.samples.map(({ promptIds }) => promptIds[0]);
    expect([prompts.length, new Set(prompts).size]).toEqual([10, 2]);
    expect(server.mostAtOnce).toBe(3);
  }
});

test("a group leaves a server that goes quiet and fails its health check", async () => {
  const standIns = [await startServer("vllm"), await startServer("vllm")];
  const [sick, well] = standIns;
  sick.holdAt = 2;
  sick.before = ({ route, response }) =>
    route === "GET /health" && response.destroy();
  const { sample } = connect("vllm", standIns, { quietMs: 20 });
  await Promise.all([sample(), sample()]);
  expect(completions(sick)).toHaveLength(1);
  expect(well.samples.map(({ finish }) => finish)).toEqual([
    "length",
    "length",
  ]);
});

test("a pool that is down is an outage that names no address, until it is back", async () => {
  const server = await startServer("vllm");
  const { sample } = connect("vllm", [server], { patienceMs: 1 });
  await server.kill();
  const error = await sample().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(OutageError);
  expect(error.message).toBe(
    'No server can sample (server 1 of pool "gpus": ECONNREFUSED).',
  );
  await server.restart();
  expect(await vi.waitFor(() => sample(), 60_000)).toHaveLength(1);
});
