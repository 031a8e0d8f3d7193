import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { JobStore } from "../../lib/store/job-store.ts";
import { QUICK, TOKENS } from "./server.ts";
import { expectProblem, testApi } from "./setup.ts";

const YAML = "# Sums\nextends: quickstart\nname: Größe\nlora:\nsteps: 3\n";
const JSON_TEXT = JSON.stringify(
  { ...QUICK, name: "Größe", steps: 3 },
  null,
  "\t",
);
const FORM = "application/x-www-form-urlencoded";

const post = (api, body, type, headers = {}) =>
  api.call("POST", "/v1/jobs", {
    body,
    headers: { ...(type && { "content-type": type }), ...headers },
  });

test.each([
  ["JSON", JSON_TEXT, "application/json; charset=utf-8"],
  ["YAML", YAML, "application/yaml"],
  ["YAML as curl sends it", YAML, FORM],
  ["JSON as curl sends it", JSON_TEXT, FORM],
  ["a body with no type", YAML, null],
  ["a BOM and CRLF", `\uFEFF${YAML.replaceAll("\n", "\r\n")}`, "text/yaml"],
  ["UTF-16", Buffer.from(`\uFEFF${JSON_TEXT}`, "utf16le"), "application/json"],
])("%s is on the disk when it is accepted", async (_, body, type) => {
  const api = await testApi();
  const reply = await post(api, body, type);
  expect(reply.status).toBe(201);
  expect(reply.body).toMatchObject({
    state: "queued",
    name: "Größe",
    step: 0,
    steps: 3,
  });
  expect(reply.headers.location).toBe(`/v1/jobs/${reply.body.id}`);
  const { team, job } = new JobStore(api.registry.dataFolder).get(
    reply.body.id,
  );
  expect(team).toBe("red");
  expect(job).toMatchObject({ steps: 3, sampling: { maxTokens: 24 } });
  expect((await api.get(reply.headers.location)).body.job).toEqual(job);
});

test("a refused job has the path of each fault", async () => {
  const api = await testApi();
  const faults = async (json, detail) =>
    expectProblem(
      await api.call("POST", "/v1/jobs", { json }),
      422,
      "invalid-job",
      detail,
    );
  expect(
    await faults(
      { ...QUICK, stpes: 1, batch: { replies: 1 } },
      /nearest one is steps/,
    ),
  ).toEqual(["stpes", "batch.replies"]);
  expect(
    await faults({ extends: "../quickstart" }, /must name a recipe/),
  ).toEqual(["extends"]);
  expect(await faults({}, /model is missing/)).toEqual(["model", "data"]);
  const local = { model: "./m", data: "p.jsonl", rewards: ["./r.ts"] };
  expect(await faults(local, /Upload the file/)).toEqual([
    "model.name",
    "data.train.path",
    "rewards.0.path",
  ]);
  expect(
    await faults(
      JSON.parse('{"extends":"quickstart","__proto__":{"steps":1}}'),
    ),
  ).toEqual(["__proto__"]);
  expect(api.store.ids()).toEqual([]);
});

test("a body that cannot be read is refused with its cause", async () => {
  const api = await testApi();
  const aliases = range(9).map(
    (i) => `k${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`,
  );
  for (const [body, type, detail] of [
    ["", "application/json", /empty/],
    ["[1]", "application/json", /a job is a mapping/],
    ['{"steps": 1,\n"seed": ', "application/json", /line 2/],
    ['{"steps": 1, "steps": 2}', "application/json", /given twice/],
    ["extends: quickstartsteps: 3", FORM, /--data-binary/],
    ["```yaml\nsteps: 1\n```\n", FORM, /line 1: remove the ```/],
    ['// Sums\n{"steps": 1}', "application/json", /line 1: .* not \/\//],
    ["job.yaml", FORM, /--data-binary @job.yaml/],
    [Buffer.from([0x61, 0x3a, 0x20, 0xff]), "text/yaml", /not UTF-8/],
    [
      `{"a":${"[".repeat(17)}${"]".repeat(17)}}`,
      "application/json",
      /16 levels/,
    ],
    [
      `{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}`,
      "application/json",
      /16 levels/,
    ],
    [
      range(20_000)
        .map((i) => `k${i}: 1\n`)
        .join(""),
      "text/yaml",
      /limit of 5000 keys/,
    ],
    ["a: &a [*a]", "text/yaml", /16 levels|aliases/],
    [["k0: &a0 [1]", ...aliases].join("\n"), "text/yaml", /aliases expand/],
  ]) {
    expectProblem(await post(api, body, type), 400, "malformed-body", detail);
  }
});

test("other kinds of body are refused", async () => {
  const api = await testApi();
  for (const type of [
    "application/xml",
    "multipart/form-data; boundary=x",
    "nonsense",
  ]) {
    expectProblem(await post(api, YAML, type), 415, "unsupported-media-type");
  }
  const zipped = await post(api, gzipSync(YAML), "text/yaml", {
    "content-encoding": "gzip",
  });
  expectProblem(zipped, 415, "unsupported-media-type", /Content-Encoding/);
});

test("a body may have 256 KiB and no more", async () => {
  const api = await testApi();
  const padded = (bytes) => "extends: quickstart\n#".padEnd(bytes, "x");
  expect((await post(api, padded(262_144), FORM)).status).toBe(201);
  for (const [bytes, headers] of [
    [262_145, {}],
    [262_145, { "transfer-encoding": "chunked" }],
    [20_000_000, {}],
  ]) {
    expectProblem(
      await post(api, padded(bytes), FORM, headers),
      413,
      "body-too-large",
      /256 KiB/,
    );
  }
});

test("an Idempotency-Key makes one job for each team", async () => {
  const api = await testApi();
  const headers = { "idempotency-key": "try-1" };
  const racing = await Promise.all(
    range(4).map(() => post(api, YAML, FORM, headers)),
  );
  expect(racing.map(({ status }) => status).sort()).toEqual([
    200, 200, 200, 201,
  ]);
  const [id] = api.store.ids();
  expect(racing.map(({ body }) => body.id)).toEqual([id, id, id, id]);

  await api.call("POST", `/v1/jobs/${id}/pause`);
  const respelled = await post(api, JSON_TEXT, "application/json", headers);
  expect(respelled.body).toMatchObject({ id, state: "paused" });
  const other = await api.call("POST", "/v1/jobs", { json: QUICK, headers });
  expectProblem(other, 409, "idempotency-key-reused");
  expect(api.store.ids()).toEqual([id]);

  const theirs = await api.submit(QUICK, { headers, token: TOKENS.blue });
  expect(theirs.id).not.toBe(id);
  const long = await post(api, YAML, FORM, {
    "idempotency-key": "k".repeat(256),
  });
  expect(expectProblem(long, 400, "invalid-request")).toEqual([
    "idempotency-key",
  ]);
});
