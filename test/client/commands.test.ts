/** The built commands against the real API, with the test playing the learner. */

import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { learnerOf } from "../api/records.ts";
import { QUICK, TOKENS } from "../api/server.ts";
import { until } from "../api/setup.ts";
import { workspace } from "../end-to-end/workspace.ts";
import { answer, behindGateway, cutAfter } from "./gateway.ts";

const variables = { COHORT_URL: "", COHORT_TOKEN: TOKENS.red };
const { cohort, json, start, write, read, path } = workspace(variables);
const ESCAPE = "\u001b[2J";

async function setUp() {
  const gateway = await behindGateway();
  variables.COHORT_URL = gateway.url;
  return gateway;
}

function writeJob(name, options) {
  write(name, JSON.stringify({ model: "some/model", ...options }));
  return name;
}

describe("submit", () => {
  test("uploads the data once, and names the rest from the job file", async () => {
    const { api, requests } = await setUp();
    mkdirSync(path("task"));
    const file = writeJob("task/job.yaml", {
      data: { train: "../rows.jsonl", eval: "../rows.jsonl" },
      rewards: ["./letters.ts"],
    });
    const { code, stdout } = await cohort("submit", file, "--set", "steps=3");
    const [id] = api.store.ids();
    expect({ code, stdout }).toEqual({ code: 0, stdout: `${id}\n` });
    expect(requests.map(({ url }) => url)).toEqual([
      "/v1/datasets?name=rows.jsonl",
      "/v1/jobs",
    ]);
    const [{ path: upload }] = (await api.get("/v1/datasets")).body.items;
    expect(api.store.get(id).job).toMatchObject({
      data: { train: { path: upload }, eval: { path: upload } },
      rewards: [{ path: "letters.ts" }],
      steps: 3,
    });
  });

  test("passes on a file that is not here, and a key makes it safe to repeat", async () => {
    const { api } = await setUp();
    const words = ["quickstart", "--set", "data.train=sums.jsonl"];
    const submit = () => json("submit", ...words, "--idempotency-key", "k");
    const { id } = await submit();
    expect(await submit()).toMatchObject({ id, state: "queued" });
    expect(api.store.get(id).job.data.train.path).toBe("sums.jsonl");
  });

  test.each([
    [{ data: "rows.jsonl", step: 3 }, /line 1: .*steps/],
    [{ data: { train: "rows.jsonl", eval: "bad.jsonl" } }, /bad.jsonl, line 2/],
  ])("refuses %j as train does, sending nothing", async (options, message) => {
    const { requests } = await setUp();
    write("bad.jsonl", '{"prompt": "1", "gold": 1}\n{"prompt": ');
    const file = writeJob("bad.yaml", options);
    const refused = await cohort("submit", file);
    expect(refused.code).toBe(2);
    expect(refused.stderr).toMatch(message);
    expect(refused).toEqual(await cohort("train", file, "--dry-run"));
    expect(requests).toEqual([]);
  });

  test("says what to do about a reward or a file that the cluster lacks", async () => {
    await setUp();
    const options = { data: "slip.jsonl", rewards: ["./mine.ts"] };
    const { code, stderr } = await cohort(
      "submit",
      writeJob("a.yaml", options),
    );
    expect(code).toBe(2);
    expect(stderr).toMatch(/rewards.0.path is "mine.ts".*COHORT_PLUGINS_DIR/);
    expect(stderr).toContain(`${path("slip.jsonl")} does not exist`);
  });
});

describe("watch", () => {
  test("shows each step through an outage and a learner's death", async () => {
    const { api, once } = await setUp();
    once(/events/, cutAfter(700));
    once(/events/, answer(503));
    // Too long for the client, but not for the command.
    once(/job-\w+$/, answer(503, { "retry-after": "1000" }));
    const watching = start("submit", "quickstart", "--watch");
    await watching.says(/Waiting for a learner/);
    const [id] = api.store.ids();
    const job = learnerOf(api.store, id);
    job.take();
    job.say({ type: "start", step: 0, steps: 20 });
    job.step(1);
    job.say({ type: "notice", message: ESCAPE });
    job.set({ state: "queued", learner: null, error: "The learner died." });
    job.take();
    job.say({ type: "start", step: 1, steps: 20 });
    job.step(2);
    job.succeed();
    const { code, stdout, stderr } = await watching.ended;
    expect(code, stderr).toBe(0);
    expect(stderr.match(/^step {2}.\/20 {2}reward 0.500/gm)).toHaveLength(2);
    expect(stderr).toMatch(/Trying again.*The learner died.*after step 1/s);
    expect(stderr).toContain("\\u001b[2J");
    expect(stdout).toMatch(new RegExp(`^${id}\n`));
    expect(stdout).toContain("Accuracy  25.0% before, 75.0% after");
    expect(stdout).toContain(`download ${id}`);
  });

  test.each([
    [{ state: "failed", error: `no${ESCAPE}` }, "failed: no\\u001b[2J"],
    [{ state: "cancelled" }, "was cancelled"],
  ])("exits with 1 for %j", async (status, message) => {
    const job = await (await setUp()).api.submit();
    job.set(status);
    const { code, stdout, stderr } = await cohort("watch", job.id, "--json");
    expect(code).toBe(1);
    expect(stderr).toContain(message);
    expect(JSON.parse(stdout)).toMatchObject(status);
  });

  test("Ctrl-C leaves the job as it is, and says so", async () => {
    const { api } = await setUp();
    const job = await api.submit();
    job.take();
    const watching = start("watch", job.id);
    await watching.says(/Taken up by learner-1/);
    process.kill(watching.pid, "SIGINT");
    const { code, stderr } = await watching.ended;
    expect(code).toBe(130);
    expect(stderr).toMatch(
      /The job goes on.*\n.* watch job-.*\n.* cancel job-/,
    );
    expect(api.store.get(job.id).status.state).toBe("running");
  });
});

test("jobs are listed, shown, steered and deleted", async () => {
  const { api } = await setUp();
  const older = await api.submit();
  await until(() =>
    expect(new Date().toISOString()).not.toBe(
      api.store.get(older.id).createdAt,
    ),
  );
  const { id } = await api.submit({ ...QUICK, name: `a\nb${ESCAPE}` });
  const listed = await cohort("jobs", "--limit", "1");
  expect(listed.stdout).toMatch(
    new RegExp(`^ID +STATE.*\n${id}  queued +0/.* a b\\\\u001b\\[2J\n$`),
  );
  expect(listed.stderr).toContain("raise --limit");

  expect((await cohort("pause", id)).stdout).toBe(`${id} is paused.\n`);
  expect(await json("jobs", "--state", "paused")).toMatchObject([{ id }]);
  expect((await json("resume", id)).state).toBe("queued");
  expect(await cohort("jobs", id, "--delete")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Cancel it"),
  });
  await json("cancel", id);
  expect((await cohort("jobs", id)).stdout).toMatch(/^State +cancelled$/m);
  await json("jobs", id, "--delete");
  expect(api.store.ids()).toEqual([older.id]);
});

test("download makes runs/ID, and will not write there twice", async () => {
  const { api } = await setUp();
  const job = await api.submit({ ...QUICK, rewards: ["letters.ts"] });
  job.write("job.json", "theirs");
  const folder = join("runs", job.id);
  const { stdout, stderr } = await cohort("download", job.id);
  expect(stdout).toBe(`${folder}\n`);
  expect(stderr).toMatch(/its run so far.*\nTo evaluate it.*: letters.ts\n/);
  expect(readdirSync(path(folder))).toEqual(["job.json"]);
  write(join(folder, "job.json"), "mine");
  expect((await cohort("download", job.id)).code).toBe(2);
  expect(read(join(folder, "job.json"))).toBe("mine");
});

describe("the connection", () => {
  test("a token file wins over the variable, however it was saved", async () => {
    const { api } = await setUp();
    const { id } = await api.submit(QUICK, { token: TOKENS.blue });
    writeFileSync(path("token"), `\ufeff${TOKENS.blue}\r\n`, "utf16le");
    expect(await json("jobs", "--token-file", "token")).toMatchObject([{ id }]);
  });

  test.each([
    ["wrong-token", "--token-file or COHORT_TOKEN"],
    ["secret-0123456789", "must name a file"],
  ])(
    "--token-file %s exits with 2, quoting no token",
    async (file, message) => {
      await setUp();
      write("wrong-token", "secret-0123456789");
      const { code, stderr } = await cohort("jobs", "--token-file", file);
      expect(code).toBe(2);
      expect(stderr).toContain(message);
      expect(stderr).not.toContain("secret");
    },
  );

  test("an API that stays away exits with 1", async () => {
    const { once, url } = await setUp();
    for (const _ of range(5)) once(/./, (response) => response.destroy());
    const { code, stderr } = await cohort("watch", "job", "--url", url);
    expect(code).toBe(1);
    expect(stderr).toMatch(/error: .* cannot be reached.*\n.*COHORT_URL/);
  });
});
