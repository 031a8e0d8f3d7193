/** Compose reads its files in a copy of the project. Its services are then run. */

import fs from "node:fs";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findProgram } from "../programs.ts";
import type { Container } from "./container.ts";
import { contextPaths, readStages } from "./dockerfile.ts";
import { run } from "./network.ts";
import { DEFAULT_PROFILE, denying, SANDBOX_CALLS } from "./seccomp.ts";
import { createSite, SET_UP_MS, type Site } from "./site.ts";

const SERVICES = ["api", "grader", "learner", "rollout-worker"];

let site: Site;
let project: string;
let compose: string;

function newProject() {
  const folder = site.newFolder();
  for (const path of ["docker-compose.yml", "deploy", "monitoring"]) {
    const filter = (name) => !/(tokens\.yaml|keys\.env)$/.test(name);
    fs.cpSync(path, join(folder, path), { recursive: true, filter });
  }
  return folder;
}

const makeSecrets = (folder) =>
  run(["sh", join(folder, "deploy/secrets.sh"), "compose"]);
const variablesIn = (folder) =>
  parseEnv(fs.readFileSync(join(folder, ".env"), "utf8"));

/** With no variables but the project's, and no engine. */
async function config(folder: string, ...flags: string[]) {
  const bare = [...site.network.hub.enter, "env", "-i", "-C", folder];
  const words = [...flags, "config", "--format=json"];
  return JSON.parse(await run([...bare, compose, ...words]));
}

beforeAll(async () => {
  compose = await findProgram("docker-compose");
  site = await createSite();
  project = newProject();
  await makeSecrets(project);
  await site.build("cpu");
}, SET_UP_MS);
afterAll(() => site?.close());

test("a build is given every file that the package needs", () => {
  const read = (name) => JSON.parse(fs.readFileSync(name, "utf8"));
  const needed = [
    ...read("package.json").files,
    ...read("tsconfig.json").include,
  ]
    .map((path) => path.split("/")[0])
    .filter((path) => path !== "dist")
    .filter((path) => !read("tsconfig.build.json").exclude.includes(path));
  expect(contextPaths()).toEqual(expect.arrayContaining(needed));
});

test("the images have no root user, and the slim one no runtime", async () => {
  const [slim, cpu] = [await site.build("slim"), await site.build("cpu")];
  expect([slim.user, cpu.user]).toEqual([1000, 1000]);
  const inOpt = ({ root }) => fs.readdirSync(join(root, "opt"));
  expect(inOpt(slim)).toEqual(["cohort", "plugins", "venv"]);
  expect(inOpt(cpu)).toContain("runtime");
});

test("there is no default secret, and none is ever replaced", async () => {
  const other = newProject();
  await expect(config(other)).rejects.toThrow("run sh deploy/secrets.sh");
  fs.writeFileSync(join(other, ".env"), "HF_TOKEN=mine");
  await makeSecrets(other);
  const made = variablesIn(other);
  expect(made.HF_TOKEN).toBe("mine");
  const secrets = [made, variablesIn(project)].flatMap(Object.values);
  expect(new Set(secrets).size).toBe(9);
  expect(fs.statSync(join(other, ".env")).mode & 0o077).toBe(0);
  await expect(makeSecrets(other)).rejects.toThrow("The secrets exist.");
  expect(variablesIn(other)).toEqual(made);
});

test("the GPU profile adds vLLM, and a second file moves the learner to a GPU", async () => {
  const plain = Object.keys((await config(project)).services);
  expect(plain.sort()).toEqual(
    [...SERVICES, "grafana", "prometheus", "redis"].sort(),
  );
  const files = ["docker-compose.yml", "deploy/compose.gpu-learner.yml"];
  const flags = ["--profile=gpu", ...files.map((file) => `--file=${file}`)];
  const { services } = await config(project, ...flags);
  const gpus = ({ deploy }) =>
    deploy.resources.reservations.devices[0].device_ids;
  expect([services.vllm, services.learner].map(gpus)).toEqual([["0"], ["1"]]);
  expect(services.learner.build.target).toBe("gpu");
  expect(readStages().get("gpu-runtime").from).toBe("cpu-runtime");
  expect(readStages().get("gpu").from).toBe(readStages().get("cpu").from);
  for (const { type, source } of Object.values(services).flatMap(
    (it) => it.volumes,
  )) {
    if (type === "bind") expect(fs.existsSync(source), source).toBe(true);
  }
});

function confinementOf({ security_opt: options, read_only }) {
  const [, profile] = /seccomp=(\S+)/.exec(options.join(" ")) ?? [];
  return {
    readOnly: read_only,
    maskedProc: !options.includes("systempaths=unconfined"),
    seccomp: profile
      ? JSON.parse(fs.readFileSync(resolve(project, profile), "utf8"))
      : DEFAULT_PROFILE,
  };
}

async function start(model, name: string) {
  const service = model.services[name];
  const host = await site.network.addHost();
  site.name(host, name);
  const files = (kind) =>
    (service[kind] ?? []).map(({ source, target }) => ({
      source: model[kind][source].file,
      target: resolve("/run/secrets", target ?? source),
      readOnly: true,
    }));
  const volumes = service.volumes.map(
    ({ type, source, target, read_only }) => ({
      source: type === "bind" ? source : site.volume(source ?? name + target),
      target,
      readOnly: read_only,
    }),
  );
  const container: Container = {
    ...confinementOf(service),
    image: service.build
      ? await site.build(service.build.target)
      : site.otherImage(service.image),
    env: service.environment,
    mounts: [...volumes, ...files("configs"), ...files("secrets")],
  };
  const entrypoint = service.entrypoint ?? container.image.entrypoint;
  const running = site.start(host, container, [
    ...entrypoint,
    ...service.command,
  ]);
  await running.passes(() => running.exec(service.healthcheck.test.slice(1)));
  return running;
}

test("the services finish a job", { timeout: SET_UP_MS }, async () => {
  const model = await config(project);
  await start(model, "redis");
  const services = await Promise.all(
    SERVICES.map((name) => start(model, name)),
  );
  const { COHORT_TOKEN } = variablesIn(project);
  const env = { COHORT_URL: "http://api:8080", COHORT_TOKEN };
  const job = await site.cohort("submit job.json --watch", { env });
  expect(job).toMatchObject({ state: "succeeded", step: 2 });
  for (const { stop } of services) expect(await stop()).toBe(0);
});

test("promtool accepts the scrape configuration", async () => {
  const promtool = await findProgram("promtool", "prometheus");
  const file = "deploy/prometheus.yml";
  const said = await run([promtool, "check", "config", "--syntax-only", file]);
  expect(said).toContain("SUCCESS");
});

describe("the sandbox", () => {
  const row = { reply: "import letters", test: "assert letters.share('a')" };
  async function grade(change = {}) {
    const { grader } = (await config(project)).services;
    return site.cohort(
      "grade replies.jsonl --reward code",
      { ...confinementOf(grader), ...change },
      { "replies.jsonl": JSON.stringify(row) },
    );
  }

  test("runs a program, with the plug-ins' packages, under a grader's options", async () => {
    expect(await grade()).toMatchObject({ reward: 1 });
  });

  test.each([
    ["a masked /proc", { maskedProc: true }],
    ...SANDBOX_CALLS.split(" ").map((call) => [
      `no ${call}`,
      { seccomp: denying(call) },
    ]),
  ])("is refused with %s", async (_, change) => {
    await expect(grade(change)).rejects.toThrow(
      /cannot be used here.*bwrap: /s,
    );
  });
});
