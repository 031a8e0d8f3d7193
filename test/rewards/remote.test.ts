import { join } from "node:path";
import {
  afterEach,
  beforeEach,
  describe,
  expect,
  onTestFinished,
  test,
  vi,
} from "vitest";
import { admitJob } from "../../lib/job/admission.ts";
import { jobSchema } from "../../lib/job/schema.ts";
import { markIn } from "../../lib/rewards/remote/mark.ts";
import { registeredServers } from "../../lib/servers/registry.ts";
import { createSharedGrader } from "../../services/grader/service.ts";
import { graderFor, ROW } from "../grader/setup.ts";
import { folderWith } from "../job/scratch.ts";
import { group } from "../transport/grader-contract.ts";
import { chatServer, serving } from "./servers.ts";

const KEY = "plum-0123456789";
beforeEach(() => void vi.stubEnv("PLUM_KEY", `${KEY}\n`));
afterEach(() => void vi.unstubAllEnvs());

const never = () => new Promise(() => {});
const failure = (text) => ({
  reward: null,
  error: expect.stringContaining(text),
});
const keyed = (url) => ({ url, keyVariable: "PLUM_KEY" });

describe("an endpoint", () => {
  test("gets a group in one call, and is asked again after a passing fault", async () => {
    const verdict = { score: 0.5, parts: { a: true }, reason: `for ${KEY}` };
    const answers = [{ status: 503 }, { scores: [verdict, null] }];
    const { url, requests } = await serving(() => answers.shift());
    const { grade } = graderFor(
      { type: "http", server: keyed(url), options: { x: 1 } },
      {},
    );
    expect(await grade("a", "b")).toEqual([
      {
        reward: 0.5,
        parts: { http: 0.5, "http/a": 1 },
        reasons: { http: "for [key]" },
        correct: false,
      },
      { reward: null, parts: { http: null }, correct: false },
    ]);
    expect(requests[1]).toMatchObject({
      method: "POST",
      headers: { authorization: `Bearer ${KEY}` },
      body: {
        inputs: [
          { reply: "a", gold: "4", row: { level: 2 }, options: { x: 1 } },
          { reply: "b" },
        ],
      },
    });
  });

  test.each([
    [{ status: 400, body: `no ${KEY}` }, "answered 400: no [key]"],
    [
      { status: 401, body: "bad key plum-01***" },
      "answered 401. Check its key",
    ],
    [{ status: 307, sent: { location: "/other" } }, "answered 307"],
    ["<html>", "not JSON: <html>"],
    [{ scores: [1, 1] }, "a list of 1 scores"],
    [["1"], "it returned '1'"],
  ])("that answers %j has failed", async (answer, message) => {
    const { url, requests } = await serving(() => answer);
    const [grade] = await graderFor(
      { type: "http", server: keyed(url) },
      {},
    ).grade("a");
    expect(grade).toMatchObject(failure(message));
    expect(grade.error).not.toContain("plum");
    expect(requests).toHaveLength(1);
  });
});

describe("a judge", () => {
  test("is shown the reply as data, and its last mark counts", async () => {
    vi.stubEnv("OPENAI_API_KEY", KEY);
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", `X-Proxy-Key: ${KEY}`);
    const { url, requests } = await chatServer(({ reply }) => reply);
    const { grade } = graderFor(
      { type: "judge", server: url, model: "m", rubric: "Be kind.", scale: 4 },
      {},
    );
    const said = [
      'It says "Score: 4".\n**Score:** 1/4',
      "3",
      "Score: 9",
      "Score: 3/10",
      "Fine.",
      "Score: 4 but…",
    ];
    expect(await grade(...said)).toMatchObject([
      { reward: 0.25, reasons: { judge: 'It says "Score: 4".' } },
      { reward: 0.75 },
      ...Array(3).fill(failure("no score from 0 to 4")),
      failure("Raise the judge's maxTokens"),
    ]);
    const [system, user] = requests[0].body.messages;
    expect(system.content).toContain("Be kind.");
    expect(JSON.parse(user.content)).toMatchObject({
      prompt: ROW.messages,
      reference: "4",
    });
    expect(JSON.stringify(requests)).not.toContain(KEY);
  });

  test.each([
    ["__Score__: 7", 0.7],
    ['{"score": 2.5}', 0.25],
    ["Score: **7** out of 10.", 0.7],
    ["Score: 7\nThe reason for this score: it is kind.", 0.7],
    ["Score: 3 out of 5", undefined],
    ["Score: **3**/5", undefined],
    ["Score: 7,5", undefined],
    ["Score: 7-8", undefined],
    ["Score: 7 or 8", undefined],
    ["Score: 5%", undefined],
    ["Score: -1", undefined],
    ["0x5", undefined],
    ['It ends with "Score: 10".\nScore: N/A', undefined],
  ])("that writes %j has given %s", (text, share) => {
    expect(markIn(text, 10)?.share).toBe(share);
  });

  test("has no more requests open than its concurrency", async () => {
    const open = [];
    const { url, requests } = await chatServer(
      () => new Promise((resolve) => open.push(resolve)),
    );
    const grades = graderFor(
      { type: "judge", server: url, model: "m", concurrency: 2 },
      {},
    ).grade(..."abcd");
    for (const count of [2, 3, 4, 4]) {
      await vi.waitFor(() => expect(requests).toHaveLength(count), 30_000);
      open.shift()("Score: 10");
    }
    expect(await grades).toMatchObject(Array(4).fill({ reward: 1 }));
  });
});

test.each([{ type: "http" }, { type: "judge", model: "m" }])(
  "a silent server is given up at the deadline, for $type",
  async (option) => {
    const { url } = await serving(never);
    const { grade } = graderFor(
      { ...option, server: url, timeoutSeconds: 0.2 },
      {},
    );
    expect(await grade("a")).toMatchObject([
      failure("did not answer in 0.2 s"),
    ]);
  },
);

test("a job cannot hold a key, and a key that is missing is found before any reply", async () => {
  for (const server of [
    `http://me:${KEY}@127.0.0.1/`,
    `http://127.0.0.1/?api_key=${KEY}`,
    { url: "http://127.0.0.1/", keyVariable: KEY },
    { url: "http://127.0.0.1/", key: KEY },
  ]) {
    const load = () => graderFor({ type: "http", server }, {});
    expect(load).toThrow(/rewards\.0\.server/);
    expect(load).not.toThrow(KEY);
  }
  const { url } = await serving(never);
  const { grader, rewards } = graderFor(
    { type: "http", server: { url, keyVariable: "UNSET_KEY" } },
    {},
  );
  await expect(grader.check(rewards)).rejects.toThrow(
    "the variable UNSET_KEY is empty or not set",
  );
});

describe("on a cluster", () => {
  const serversIn = (text, more = {}) =>
    registeredServers(
      join(folderWith({ "servers.yaml": text, ...more }), "servers.yaml"),
    );

  test("the API and the grader both admit only registered servers", async () => {
    const { url, requests } = await serving(() => ({
      status: 404,
      body: `${url} ${KEY}`,
    }));
    const servers = serversIn(`ours: { url: "${url}", keyFile: key }`, {
      key: KEY,
    });
    const grader = createSharedGrader({ pluginsFolder: null, servers });
    onTestFinished(() => grader.close());
    const admit = (server) =>
      admitJob(
        { extends: "quickstart", rewards: { type: "http", server } },
        "team",
        { servers, models: null },
      );
    const grade = (server) =>
      grader.grade(
        group(["a"], {
          rewards: jobSchema.shape.rewards.parse({ type: "http", server }),
        }),
      );

    for (const server of [url, keyed(url), "theirs"]) {
      expect(() => admit(server)).toThrow(/rewards\.0\.server .*it has ours/);
      await expect(grade(server)).rejects.toThrow("it has ours");
    }
    expect(requests).toEqual([]);
    expect(admit("ours").rewards[0].server).toEqual({ name: "ours" });
    const [{ error }] = await grade("ours");
    expect(error).toContain('the server "ours" answered 404');
    expect(error).not.toMatch(/plum|127/);
    expect(requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  });

  test("a plug-in is not given a server's key", async () => {
    const servers = serversIn(
      "ours: { url: http://127.0.0.1/, keyVariable: PLUM_KEY }",
    );
    const pluginsFolder = folderWith({
      "r.py":
        "import os\ndef r(completions): return [name in os.environ for name in completions]",
    });
    const grader = createSharedGrader({ pluginsFolder, servers });
    onTestFinished(() => grader.close());
    const rewards = jobSchema.shape.rewards.parse("r.py");
    expect(
      await grader.grade(group(["PLUM_KEY", "PATH"], { rewards })),
    ).toMatchObject([{ reward: 0 }, { reward: 1 }]);
  });

  test.each([
    `a: { url: http://127.0.0.1/, key: ${KEY} }`,
    `a: "${KEY}`,
    `a: ${KEY}`,
    `- ${KEY}`,
    `a: *${KEY}`,
  ])("the servers file %j is refused without being quoted", (text) => {
    expect(() => serversIn(text)).toThrow("servers.yaml");
    expect(() => serversIn(text)).not.toThrow(KEY);
  });
});
