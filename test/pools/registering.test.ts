import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { admitJob } from "../../lib/job/admission.ts";
import { rootOf } from "../../lib/pools/entry.ts";
import { locatePool } from "../../lib/pools/pool.ts";
import {
  keyVariables,
  refusalOf,
  registeredServers,
} from "../../lib/servers/registry.ts";
import { scratch } from "./servers.ts";

const folder = scratch();
function read(text) {
  writeFileSync(join(folder, "servers.yaml"), text);
  return registeredServers(join(folder, "servers.yaml"));
}
const servers = read(`
judge: https://judge.invalid/v1
gpus: { type: vllm, servers: http://a.invalid:8000, folder: weights }
keyed: { type: sglang, servers: [http://b.invalid], folder: /w, keyVariable: UNSET_POOL_KEY }
`);

test("pools and other servers share one file, and neither stands for the other", () => {
  const weights = join(folder, "weights");
  expect(locatePool("gpus", servers)).toMatchObject({
    folder: weights,
    serverFolder: weights,
  });
  expect(() => locatePool("judge", servers)).toThrow("(it has gpus, keyed)");
  expect(refusalOf({ name: "gpus" }, servers)).toMatch("(it has judge)");
  expect(() => locatePool("keyed", servers)).toThrow(
    'The key for pool "keyed": the variable UNSET_POOL_KEY is empty',
  );
  expect(keyVariables(servers)).toEqual(["UNSET_POOL_KEY"]);
});

test.each([
  ["http://a:1", "http://a:1"],
  ["http://a:1/v1/", "http://a:1"],
  ["http://v1", "http://v1"],
  ["https://a/llm/v1?tenant=2", "https://a/llm?tenant=2"],
])("the routes of %s lie under %s", (url, root) => {
  expect(rootOf(url)).toBe(root);
});

test.each([
  ["{ type: tgi, servers: [http://a], folder: f }", /type must .*vllm.*sglang/],
  ["{ servers: [http://a], folder: f }", /type must .*vllm/],
  ["{ type: vllm, servers: [http://a] }", /folder: .*A pool is like/],
  ["{ type: vllm, servers: [], folder: f }", /servers: /],
  ["{ type: vllm, servers: [a:8000], folder: f }", /servers.0 must be a URL/],
  [
    "{ type: vllm, servers: [http://a, http://a/v1], folder: f }",
    /lists one server twice/,
  ],
  [
    "{ type: vllm, servers: ['http://u:hunter2@a'], folder: f }",
    /must not hold a password/,
  ],
  [
    "{ type: vllm, servers: [http://a], folder: f, hunter2: 1 }",
    /a setting that/,
  ],
  [
    "{ type: vllm, servers: [http://a], folder: f, serverFolder: f }",
    /serverFolder must be an absolute path/,
  ],
])("the pool %s is refused, and not quoted", (entry, message) => {
  expect(() => read(`gpus: ${entry}`)).toThrow(message);
  expect(() => read(`gpus: ${entry}`)).not.toThrow("hunter2");
});

test.each([
  [
    { rollouts: { pool: "http://a.invalid" } },
    "which is not a pool in COHORT_SERVERS_FILE",
  ],
  [
    { sampling: { temperature: 3 } },
    'sampling.temperature is 3, but vLLM, which pool "gpus" runs, takes at most 2.',
  ],
  [{ eval: { temperature: 0.001 } }, "takes at least 0.01"],
  [
    { rollouts: { pool: "keyed" }, sampling: { repetitionPenalty: 3 } },
    "SGLang",
  ],
])("a submitted job with %j is refused", (options, message) => {
  const job = { extends: "quickstart", rollouts: { pool: "gpus" } };
  const registry = {
    dataFolder: folder,
    pluginsFolder: null,
    filesFolder: null,
    models: null,
    servers,
  };
  expect(admitJob(job, "lab", registry).rollouts.pool).toBe("gpus");
  expect(() => admitJob({ ...job, ...options }, "lab", registry)).toThrow(
    message,
  );
});
