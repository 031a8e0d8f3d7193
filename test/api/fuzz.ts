/**
 * `npm run fuzz:api`: Schemathesis against the OpenAPI document of an API that this
 * script starts on loopback. Its arguments go to `schemathesis run`.
 */

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { runProcess } from "../../bench/process.ts";
import { range } from "../../lib/arrays.ts";
import { admitJob } from "../../lib/job/admission.ts";
import { cacheFolder } from "../../lib/setup/cache.ts";
import { withLock } from "../../lib/setup/lock.ts";
import { isOver, JOB_STATES } from "../../lib/store/history.ts";
import { begunRun, savedRun } from "../export/saved-run.ts";
import { learnerOf } from "./records.ts";
import { QUICK, startApi, TOKENS } from "./server.ts";

const VERSION = "4.32.5";
const CHECKS = [
  "not_a_server_error",
  "status_code_conformance",
  "content_type_conformance",
  "response_headers_conformance",
  "response_schema_conformance",
  "unsupported_method",
  "ignored_auth",
];

async function findSchemathesis() {
  if (spawnSync("schemathesis", ["--version"]).status === 0)
    return "schemathesis";
  const folder = join(cacheFolder(), "python", `schemathesis-${VERSION}`);
  const marker = join(folder, "installed");
  await withLock(`${folder}.lock`, async () => {
    if (existsSync(marker)) return;
    console.error(`Installing Schemathesis in ${folder}`);
    await runProcess("python3", ["-m", "venv", "--clear", folder]);
    await runProcess(join(folder, "bin", "pip"), [
      "install",
      `schemathesis==${VERSION}`,
    ]);
    writeFileSync(marker, "");
  });
  return join(folder, "bin", "schemathesis");
}

/** With real weights, so that it can be chatted with. */
function succeed(learner) {
  learner.succeed();
  savedRun(learner.run, "llama");
}

/** Jobs in every state, enough of each that the fuzzer does not use them up. */
function seedJobs({ store, registry }) {
  const job = admitJob(QUICK, "red", registry);
  return range(30).flatMap(() =>
    JOB_STATES.map((state) => {
      const { id } = store.create({ team: "red", job }).stored;
      const learner = learnerOf(store, id);
      learner.take();
      begunRun(learner.run, "llama");
      for (const step of [1, 2, 3]) learner.step(step);
      if (state === "succeeded") succeed(learner);
      else if (state !== "running") learner.set({ state, learner: null });
      return id;
    }),
  );
}

/** A stream ends only with its job, so a job that is watched succeeds. */
function finishWatchedJobs({ app, store }) {
  app.server.on("request", ({ url }, response) => {
    const id = /^\/v1\/jobs\/([^/]+)\/events/.exec(url)?.[1] ?? "";
    const timer = setInterval(() => {
      const stored = store.get(id);
      if (stored && !isOver(stored.status)) succeed(learnerOf(store, id));
    }, 50);
    response.once("close", () => clearInterval(timer));
  });
}

/** Real names, since generated text never hits on one. */
function configOf(names) {
  const bindings = {
    "path.id": "ids",
    "path.path": "artifacts",
    "header.range": "ranges",
    "query.folder": "folders",
    "body.model": "models",
    "body.data": "data",
  };
  return [
    ...Object.entries(names).map(
      ([name, values]) =>
        `[dictionaries.${name}]\nvalues = ${JSON.stringify(values)}`,
    ),
    "[parameters]",
    ...Object.entries(bindings).map(
      ([key, name]) =>
        `"${key}" = { dictionary = "${name}", probability = 0.7 }`,
    ),
  ].join("\n");
}

const program = await findSchemathesis();
const answers = [];
const write = (line) => {
  const { level, status, method, route } = JSON.parse(line);
  if (level >= 50) process.stderr.write(line);
  if (status) answers.push({ operation: `${method} ${route}`, status });
};
const api = await startApi({
  limits: { requestsPerMinute: 1e9, failedLoginsPerMinute: 1e9 },
  chat: { threads: 1 },
  log: pino({ level: "debug" }, { write }),
});
try {
  finishWatchedJobs(api);
  const upload = async (body) =>
    (await api.call("POST", "/v1/datasets", { body })).body;
  const [used, spare] = [await upload("{}"), await upload("{}\n")];
  const chatted = await api.submit();
  succeed(chatted);
  const names = {
    ids: [...seedJobs(api), used.id, spare.id],
    artifacts: ["job.json", "metrics.jsonl", "final/adapter_config.json"],
    ranges: ["bytes=1-", "bytes=0-0", "bytes=-5", "bytes=99999-"],
    folders: ["final"],
    models: ["org/model", chatted.id, `${chatted.id}:base`],
    data: [used.path, "sums.jsonl"],
  };
  writeFileSync(join(api.root, "schemathesis.toml"), configOf(names));
  const { paths } = (await api.get("/v1/openapi.json")).body;
  answers.length = 0;

  const args = [
    ...["run", `${api.url}/v1/openapi.json`, "--checks", CHECKS.join(",")],
    ...["--header", `Authorization: Bearer ${TOKENS.red}`],
    ...["--max-examples", "200", "--max-redirects", "0"],
    ...process.argv.slice(2),
  ];
  const env = { ...process.env, NO_PROXY: "127.0.0.1", no_proxy: "127.0.0.1" };
  const child = spawn(program, args, { cwd: api.root, env, stdio: "inherit" });
  const [code] = await once(child, "close");

  const rows = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => {
      const route = path.replace("{id}", ":id").replace("{path}", "*");
      const operation = `${method.toUpperCase()} ${route}`;
      const own = answers.filter((answer) => answer.operation === operation);
      const count = (hundred) =>
        own.filter(({ status }) => Math.floor(status / 100) === hundred).length;
      return { operation, "2xx": count(2), "4xx": count(4), "5xx": count(5) };
    }),
  );
  console.table(rows);
  const unreached = rows.filter((row) => row["2xx"] === 0);
  for (const { operation } of unreached)
    console.error(`${operation} never succeeded.`);
  const faulty = answers.some(({ status }) => status >= 500);
  process.exitCode = code === 0 && unreached.length === 0 && !faulty ? 0 : 1;
} finally {
  await api.close();
}
