import fs from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { FencedError } from "../../lib/errors.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { ORACLE_FOLDER } from "../oracle/reference.ts";
import {
  append,
  ID,
  LINES,
  newRun,
  ROWS,
  sitting,
  stepLines,
  twoSittings,
  WANDB,
} from "./run.ts";
import { KEY, startWandb } from "./wandb-stand-in.ts";

const official = JSON.parse(
  fs.readFileSync(join(ORACLE_FOLDER, "wandb.json"), "utf8"),
);
const PATIENT = { timeout: 60_000 };

let server = null;
let folder = "";
let loggers = {};
beforeEach(async () => {
  server = await startWandb();
  folder = newRun();
  loggers = { wandb: { ...WANDB, server: server.reference } };
  vi.stubEnv("WANDB_MODE", "");
});
afterEach(() => {
  vi.unstubAllEnvs();
  server.close();
  fs.rmSync(folder, { recursive: true });
});

const column = (name) => server.history().flatMap((row) => row[name] ?? []);

/** Each variable's type, and each field and argument, by its path. */
function factsOf(query) {
  const tokens = query.match(/\$\w+: ?[\w[\]!]+|\w+: ?[$\w]+|\w+|[{}()]/g);
  const around = [];
  let last = "";
  return tokens.flatMap((token) => {
    if ("{(".includes(token)) around.push(last);
    else if ("})".includes(token)) last = around.pop();
    else {
      last = token.replace(" ", "");
      return [...around, last].join(".");
    }
    return [];
  });
}

function shapeOf({ path, authorization, contentType, body }) {
  const { query = "", variables = {}, files = {} } = body;
  const typed = (fields) =>
    Object.entries(fields).map(([key, value]) => `${key} is ${typeof value}`);
  return [
    ...[authorization, contentType, ...typed(body), ...typed(variables)],
    ...(query ? factsOf(query) : []),
    ...Object.entries(files).map(([name, file]) => `${name}: ${typed(file)}`),
  ].map((fact) => `${path} ${body.operationName} ${fact}`);
}

/** Without times, and without what W&B's client says of itself. */
function contentOf({ lines, summary, config, ...settings }) {
  const timeless = (text) =>
    JSON.parse(text, (key, value) =>
      /^_?runtime$|^_timestamp$/.test(key) ? typeof value : value,
    );
  const { _wandb, loggers: _, ...options } = JSON.parse(config);
  const { name, project, displayName, groupName, tags, exitcodes } = settings;
  return {
    settings: { name, project, displayName, groupName, tags, exitcodes },
    history: lines.map(timeless),
    summary: timeless(JSON.stringify(summary)),
    options,
    // Field 5 points at another entry, and the client's order is not fixed.
    axes: new Set(
      _wandb.value.m.map((one, _, all) => ({ ...one, 5: all[one[5] - 1] })),
    ),
  };
}

test("a resumed run is stored as W&B's own client would store it, by requests of the same forms", async () => {
  await twoSittings(folder, loggers);

  expect([...server.runs.keys()]).toEqual([ID]);
  expect(server.history()).toHaveLength(ROWS.length);
  expect(contentOf(server.runs.get(ID))).toEqual(contentOf(official.stored));
  const known = new Set(official.requests.flatMap(shapeOf));
  const sent = server.requests.flatMap(({ headers, ...request }) => {
    const { authorization, "content-type": contentType } = headers;
    return shapeOf({ ...request, authorization, contentType });
  });
  expect(sent.filter((fact) => !known.has(fact))).toEqual([]);
  expect(sent).toContain(
    "/graphql RunResumeStatus RunResumeStatus.model.bucket.missingOk:true",
  );
});

test("a step that is taken again after a crash is not sent again", async () => {
  await sitting(folder, loggers, LINES.slice(0, 5));
  const again = [stepLines(2, 0.9), stepLines(3, 0.75)];
  await sitting(folder, loggers, [...LINES.slice(0, 4), ...again]);
  expect(column("train/step")).toEqual([1, 2, 3]);
  expect(column("train/reward")).toEqual([0.125, 0.25, 0.75]);
});

test("an outage gives one notice and loses nothing, also when an answer is lost", async () => {
  server.state.mode = "refusing";
  const steps = range(200).map((index) => index + 1);
  async function recover({ notices }) {
    await vi.waitUntil(() => notices.length > 0, PATIENT);
    server.state.mode = "forgetful";
    await vi.waitUntil(() => server.state.mode === "up", PATIENT);
  }
  const lines = steps.map((step) => stepLines(step));
  expect(await sitting(folder, loggers, lines, recover)).toEqual({
    notices: [expect.stringMatching(/Biases is behind.* 503/)],
    error: undefined,
  });
  expect(column("train/step")).toEqual(steps);
  expect(column("_step")).toEqual(range(600));
});

test("a server that never answers cannot hold a stop up, and is caught up by the next sitting", async () => {
  server.state.mode = "silent";
  async function interrupt({ stop }) {
    await vi.waitUntil(() => server.requests.length > 0, PATIENT);
    stop.abort("stopped");
  }
  expect(await sitting(folder, loggers, LINES, interrupt, 100)).toEqual({
    error: "stopped",
    notices: [expect.stringContaining("had not caught up")],
  });
  server.state.mode = "up";
  await sitting(folder, loggers, LINES);
  expect(server.history()).toHaveLength(ROWS.length);
});

test.each([
  ["has been taken over", () => claimEpoch(folder)],
  ["knows that its lease is lost", (stop) => stop.abort(new FencedError())],
])("a learner that %s sends nothing more", async (_, lose) => {
  const { notices } = await sitting(
    folder,
    loggers,
    LINES,
    async ({ stop }) => {
      await vi.waitUntil(() => server.history().length > 0, PATIENT);
      lose(stop);
      append(folder, [stepLines(4)]);
    },
  );
  expect(column("train/step")).toEqual([1, 2, 3]);
  expect(server.runs.get(ID).exitcodes).toEqual([]);
  expect(notices).toEqual([]);
});

test("a learner that fails marks the run as failed, and keeps its own error", async () => {
  const fail = () => Promise.reject("the fault");
  expect((await sitting(folder, loggers, LINES, fail)).error).toBe("the fault");
  expect(server.runs.get(ID).exitcodes).toEqual([1]);
});

test("a wrong key is told once, and is not quoted", async () => {
  vi.stubEnv("STAND_IN_KEY", "a-wrong-secret");
  const { notices } = await sitting(folder, loggers, LINES);
  expect(notices).toEqual([expect.stringContaining("refused the key")]);
  expect(notices[0]).not.toContain("secret");
});

test("the key that `wandb login` saved for this very server is used", async () => {
  const { host } = new URL(server.url);
  const entry = (name, key) =>
    `machine ${name}\r\n  login user\r\n  password ${key}\r\n`;
  fs.writeFileSync(
    join(folder, "netrc"),
    entry(`x${host}`, "no") + entry(host, KEY),
  );
  vi.stubEnv("NETRC", join(folder, "netrc"));
  vi.stubEnv("WANDB_BASE_URL", `${server.url}/`);
  vi.stubEnv("WANDB_API_KEY", "");
  await sitting(folder, { wandb: { ...WANDB, server: null } }, LINES);
  expect(server.history()).toHaveLength(ROWS.length);
});

test("WANDB_MODE=offline sends nothing, and says so", async () => {
  vi.stubEnv("WANDB_MODE", "offline");
  const { notices } = await sitting(folder, loggers, LINES);
  expect(server.requests).toEqual([]);
  expect(notices).toEqual([expect.stringContaining("WANDB_MODE")]);
});
