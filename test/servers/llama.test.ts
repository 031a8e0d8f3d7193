/** The sampler against a real llama-server, with transformers' values as the truth. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { packageRoot } from "../../lib/package.ts";
import { Connection } from "../../lib/pools/connection.ts";
import { llamaRequest, streamTokens } from "../../lib/pools/llama/dialect.ts";
import { locatePool } from "../../lib/pools/pool.ts";
import { drawOf } from "../../lib/pools/reply.ts";
import { registeredServers } from "../../lib/servers/registry.ts";
import { FAMILIES, readReference } from "../oracle/reference.ts";
import { findProgram } from "../programs.ts";
import { serve } from "../setup/server.ts";
import { logSoftmax } from "./stand-ins/model.ts";
import { plainLogits } from "./stand-ins/plain-logits.ts";

const program = await findProgram("llama-server", "llama.cpp=*=cpu*");
const scratch = mkdtempSync(join(tmpdir(), "cohort-test-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const { modelFolder, promptIds, adapter, base, adapted } =
  readReference("llama");
const tokenizer = loadTokenizer(modelFolder);
/** Its usual cache and attention are in 16 bits, which would hide small faults. */
const EXACT = ["-ctk", "f32", "-ctv", "f32", "-fa", "off"];
const REQUEST = {
  promptIds,
  seeds: [1],
  temperature: 1,
  maxTokens: 24,
  stopIds: [],
};
const GREEDY = {
  ...REQUEST,
  temperature: 0,
  maxTokens: base.greedy.ids.length,
};

function serversFile(settings = {}) {
  const file = join(mkdtempSync(join(scratch, "pool-")), "servers.json");
  const entry = {
    type: "llama.cpp",
    program,
    concurrency: 4,
    threads: 1,
    args: EXACT,
  };
  writeFileSync(file, JSON.stringify({ cpu: { ...entry, ...settings } }));
  return file;
}

async function start(settings = {}, folder = modelFolder) {
  const pool = locatePool("cpu", registeredServers(serversFile(settings)));
  const sampler = await pool.start(folder, { precision: "float32" });
  onTestFinished(() => sampler.close());
  return sampler;
}

function commandOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
  } catch {
    return [];
  }
}

/** The llama-servers that a process has started. */
function serversOf(parent = process.pid) {
  const children = readdirSync("/proc").filter((pid) => {
    try {
      const status = readFileSync(`/proc/${Number(pid)}/status`, "utf8");
      return status.includes(`\nPPid:\t${parent}\n`);
    } catch {
      return false;
    }
  });
  return children
    .map(Number)
    .filter((pid) => commandOf(pid).includes("--host"));
}

function expectLogprobs({ ids, logprobs }, request) {
  const rows = plainLogits(modelFolder, request.promptIds, ids);
  for (const [place, id] of ids.entries()) {
    const row = logSoftmax(rows[place].map((x) => x / request.temperature));
    expect(logprobs[place]).toBeCloseTo(row[id], 3);
  }
}

test.each(FAMILIES)(
  "samples %s as transformers and PEFT do",
  async (family) => {
    const reference = readReference(family);
    const sampler = await start({}, reference.modelFolder);
    await sampler.loadAdapter("adapted", reference.adapter);
    const request = { ...GREEDY, promptIds: reference.promptIds };
    // At once and on one prompt, so a cache or a process that was shared would show.
    await Promise.all(
      ["adapted", null].map(async (name) => {
        const [[sample]] = await sampler.sample(name, [request]);
        const { greedy } = reference[name ?? "base"];
        expect(sample.ids).toEqual(greedy.ids);
        expect(sample.logprobs).toEqual(
          greedy.logprobs.map((x) => expect.closeTo(x, 3)),
        );
      }),
    );
  },
);

test("gives every token its log-prob, within a character too, at any temperature", async () => {
  const sampler = await start();
  const requests = [1, 0.6, 1.5].map((temperature) => ({
    ...REQUEST,
    temperature,
    seeds: range(6).map((i) => 100 * i),
  }));
  const groups = await sampler.sample(null, requests);
  for (const [index, group] of groups.entries()) {
    expect(new Set(group.map(({ ids }) => String(ids))).size).toBe(6);
    for (const sample of group) {
      expect(sample).toMatchObject({ finished: false, ids: { length: 24 } });
      expectLogprobs(sample, requests[index]);
    }
  }
  const texts = groups.flat().map(({ ids }) => tokenizer.decode(ids));
  expect(texts.join("")).toContain("\uFFFD");
});

test("applies the job's filters and none of its own", async () => {
  const sampler = await start({ concurrency: 16 });
  const [logits] = plainLogits(modelFolder, promptIds, [0]);
  const ranks = range(logits.length).sort((a, b) => logits[b] - logits[a]);
  const seeds = range(96).map((i) => 1000 * i);
  const firsts = async (filters) => {
    const [group] = await sampler.sample(null, [
      { ...REQUEST, seeds, maxTokens: 1, ...filters },
    ]);
    return new Set(group.map(({ ids }) => ranks.indexOf(ids[0])));
  };
  expect(Math.max(...(await firsts({})))).toBeGreaterThan(40);
  expect(await firsts({ topK: 2 })).toEqual(new Set([0, 1]));
  expect(await firsts({ topP: 1e-6 })).toEqual(new Set([0]));
  expect(await firsts({ minP: 1 })).toEqual(new Set([0]));

  const long = { ...GREEDY, maxTokens: 100, repetitionPenalty: 100 };
  const [[{ ids }]] = await sampler.sample(null, [long]);
  const seen = new Set(promptIds);
  expect(new Set([...seen, ...ids]).size).toBe(seen.size + 100);
});

test("ends a reply by the job's stops alone, and keeps the token that stopped it", async () => {
  const sampler = await start();
  // The end token is one of 277, so these miss it a few times in a million.
  const seeds = range(12);
  const [whole] = await sampler.sample(null, [
    { ...REQUEST, seeds, temperature: 50, maxTokens: 300 },
  ]);
  // The model's own end token was drawn, and was not asked to end anything.
  expect(whole.flatMap(({ ids }) => ids.slice(0, -1))).toContain(
    tokenizer.stopIds[0],
  );

  const [[{ ids }]] = await sampler.sample(null, [REQUEST]);
  const id = ids.find((id) => /^[a-z]$/i.test(tokenizer.decode([id])));
  const stops = [{ stopIds: [id] }, { stop: [tokenizer.decode([id])] }];
  for (const stop of stops) {
    const [[sample]] = await sampler.sample(null, [{ ...REQUEST, ...stop }]);
    expect(sample).toMatchObject({
      finished: true,
      ids: ids.slice(0, ids.indexOf(id) + 1),
    });
    expectLogprobs(sample, REQUEST);
  }
});

test("ends each reply of a group on its own", async () => {
  const sampler = await start({ concurrency: 8 });
  const stopIds = range(12).map((i) => 200 + i);
  // Either kind ends a third of replies or more, so 48 all but surely show both.
  const stop = [..."abcdefghijkl"];
  const request = {
    ...REQUEST,
    seeds: range(48),
    maxTokens: 200,
    stopIds,
    stop,
  };
  const [group] = await sampler.sample(null, [request]);
  const kinds = group.map(({ ids, finished }) => {
    const stops = (id) =>
      stopIds.includes(id) || /[a-l]/.test(tokenizer.spell([id]));
    expect([finished, ids.findIndex(stops)]).toEqual([true, ids.length - 1]);
    return stopIds.includes(ids.at(-1)) ? "id" : "text";
  });
  expect(new Set(kinds)).toEqual(new Set(["id", "text"]));
});

test("grows its slots, up to the model's whole context", async () => {
  const sampler = await start({ concurrency: 1 });
  await sampler.sample(null, [REQUEST]);
  const context = await sampler.context();
  const long = range(context - REQUEST.maxTokens).map((i) => i % 256);
  const request = { ...REQUEST, promptIds: long };
  const [[sample]] = await sampler.sample(null, [request]);
  expect(sample.ids).toHaveLength(REQUEST.maxTokens);
  expectLogprobs(sample, request);
});

test("gives long sequences fewer slots, and holds requests back for them", async () => {
  const sampler = await start({ concurrency: 8, cacheTokens: 1100 });
  const flag = (name) => {
    const words = commandOf(serversOf()[0]);
    return Number(words[words.indexOf(name) + 1]);
  };
  for (const [length, slots] of [
    [20, 4],
    [300, 2],
  ]) {
    const request = {
      ...REQUEST,
      promptIds: range(length).map((i) => i % 256),
      seeds: range(3),
      maxTokens: 4,
    };
    const groups = await sampler.sample(null, [request, request, request]);
    expect(groups.map((group) => group.length)).toEqual([3, 3, 3]);
    expect([flag("--parallel"), flag("--ctx-size")]).toEqual([slots, 1024]);
  }
});

test("does not take a raw log-prob for a tempered one", async () => {
  const content = [{ id: 7, logprob: -1 }];
  const event = { choices: [{ index: 0, text: "<7>", logprobs: { content } }] };
  const { url } = await serve((_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(event)}\n\n`);
  });
  const server = new Connection({
    label: "a build that ignores it",
    url,
    key: null,
  });
  const request = llamaRequest(
    drawOf({ ...REQUEST, temperature: 0.5 }, 1),
    1,
    false,
  );
  const tokens = streamTokens(server, request, new AbortController().signal);
  await expect(tokens.next()).rejects.toThrow("no log-prob of the kind");
});

describe("its process", () => {
  test("is started again with the same weights if it dies under a request", async () => {
    const sampler = await start();
    await sampler.loadAdapter("a", adapter);
    await sampler.sample("a", [GREEDY]);
    const [first] = serversOf();
    process.kill(first, "SIGSTOP");
    const sampling = sampler.sample("a", [GREEDY]);
    await setImmediate();
    process.kill(first, "SIGKILL");
    expect((await sampling)[0][0].ids).toEqual(adapted.greedy.ids);
    expect(serversOf()).toHaveLength(1);
    await sampler.unloadAdapter("a");
    expect(serversOf()).toEqual([]);
  });

  test("goes, with its files, when the worker is killed", async () => {
    const script = `
      import { locatePool } from "./lib/pools/pool.ts";
      import { localServers } from "./lib/servers/registry.ts";
      const pool = locatePool("cpu", localServers());
      const sampler = await pool.start(${JSON.stringify(modelFolder)}, { precision: "bf16" });
      await sampler.sample(null, [${JSON.stringify(GREEDY)}]);
      console.log("sampled");`;
    const worker = spawn(
      process.execPath,
      ["--import", "tsx", "--input-type=module", "-e", script],
      {
        cwd: packageRoot,
        // A variable that it heeded would make it refuse every request.
        env: {
          ...process.env,
          COHORT_SERVERS_FILE: serversFile(),
          LLAMA_API_KEY: "key",
        },
        stdio: ["ignore", "pipe", "inherit"],
      },
    );
    onTestFinished(() => worker.kill("SIGKILL"));
    await once(worker.stdout, "data");
    const [server] = serversOf(worker.pid);
    const folder = dirname(
      commandOf(server).find((word) => word.endsWith(".sock")),
    );
    expect(readdirSync(folder)).toContain("0.gguf");
    worker.kill("SIGKILL");
    await vi.waitFor(() => {
      expect(commandOf(server)).not.toContain("--host");
      expect(existsSync(folder)).toBe(false);
    }, 60_000);
  });

  test.each([
    [
      { program: "./absent" },
      /could not be started .*pool-.*absent.*Install llama.cpp/,
    ],
    [{ args: ["--no-such-flag"] }, /exited with 1: .*--no-such-flag/],
  ])("says why it cannot start with %j", async (settings, message) => {
    const sampler = await start(settings);
    await expect(sampler.sample(null, [REQUEST])).rejects.toThrow(message);
  });

  test.each(["--lora", "-m", "--spec-type", "--ctx_size"])(
    "cannot be given %s",
    (flag) => {
      expect(() => registeredServers(serversFile({ args: [flag, 1] }))).toThrow(
        `entry 1: args may not hold ${flag}`,
      );
    },
  );
});
