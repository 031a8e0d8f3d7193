import Ajv from "ajv/dist/2020.js";
import { afterAll, expect, test } from "vitest";
import { QUICK, startApi } from "./server.ts";

const api = await startApi();
afterAll(api.close);
const document = (await api.get("/v1/openapi.json")).body;
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(
  document,
  "api",
);

function faultsOf({ $ref }, value) {
  const validate = ajv.getSchema(`api${$ref}`);
  return validate(value) ? [] : validate.errors;
}

const whole = { model: "a/b", data: "sums.jsonl" };

test.each([
  [true, QUICK],
  [true, whole],
  [true, { ...QUICK, model: { context: 64 }, data: { system: "Add." } }],
  [
    true,
    { ...whole, data: { train: "sums.jsonl", eval: { path: "sums.jsonl" } } },
  ],
  [
    true,
    {
      ...whole,
      data: { train: { type: "generator", name: "small-sums" }, eval: null },
    },
  ],
  [true, { ...whole, rewards: "number" }],
  [true, { ...whole, rewards: { path: "letters.ts", weight: 2 } }],
  [true, { ...whole, rewards: ["./letters.ts", { type: "number" }] }],
  [true, { ...whole, loss: "grpo", optimizer: "adamw" }],
  [true, { ...whole, loss: { beta: 0.1 }, optimizer: { betas: [0.5, 0.5] } }],
  [
    true,
    { ...whole, data: { train: ["sums.jsonl", "hub:a/b"], heldOut: 0.1 } },
  ],
  [true, { ...whole, rewards: "math", environment: "calculator", lora: null }],
  [
    true,
    {
      ...whole,
      advantages: "rloo",
      eval: { every: 2 },
      sampling: { stop: "." },
    },
  ],
  [
    true,
    { model: "a/b", steps: 0, sft: { data: "sums.jsonl", optimizer: "muon" } },
  ],
  [false, { model: "a/b", steps: 1, sft: { data: "sums.jsonl" } }],
  [false, { ...whole, rewards: "regex" }],
  [false, {}],
  [false, { model: "a/b" }],
  [false, { ...whole, model: { context: 64 } }],
  [false, { ...whole, data: { eval: "sums.jsonl" } }],
  [false, { extends: "slowstart" }],
  [false, { ...QUICK, stpes: 1 }],
  [false, { ...QUICK, rewards: ["letters"] }],
  [false, { ...QUICK, rewards: [] }],
  [false, { ...QUICK, loss: "ppo" }],
  [false, { ...QUICK, batch: { replies: 1 } }],
])(
  "the document and the server agree that it is %s that %j is a job",
  async (valid, json) => {
    const { schema } =
      document.paths["/v1/jobs"].post.requestBody.content["application/json"];
    expect(faultsOf(schema, json).length === 0).toBe(valid);
    expect((await api.call("POST", "/v1/jobs", { json })).status).toBe(
      valid ? 201 : 422,
    );
  },
);

test("every JSON reply of a GET fits the document", async () => {
  const job = await api.submit();
  job.take();
  job.step(1);
  job.succeed();
  const dataset = (await api.call("POST", "/v1/datasets", { body: "{}" })).body;
  const checked = [];
  for (const [route, { get }] of Object.entries(document.paths)) {
    const schema = get?.responses[200].content["application/json"]?.schema;
    if (!schema || get.tags.includes("Chat")) continue;
    const reply = await api.get(
      route.replace("{id}", route.includes("datasets") ? dataset.id : job.id),
    );
    expect(faultsOf(schema, reply.body), route).toEqual([]);
    expect(faultsOf(schema, {}), route).not.toEqual([]);
    checked.push(route);
  }
  expect(checked).toHaveLength(16);
});
