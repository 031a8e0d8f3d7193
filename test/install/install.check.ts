/**
 * Cohort as a new user gets it, outside the checkout. The tests share one home, so
 * the first that trains finds every cache empty, and the rest find them full.
 */

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { clusterFolder } from "../cluster/services.ts";
import { JOB } from "../end-to-end/workspace.ts";
import { posingAs } from "../setup/posing.ts";
import { newAccount } from "./account.ts";

/** The oldest that the package admits. */
const OLDEST = "20.12";
const BRIEF = ["steps=1", "batch.prompts=2", "eval.limit=2"].map(
  (option) => `--set=${option}`,
);
const COHORT = "node_modules/.bin/cohort";

const { home, own, newProject } = newAccount();
const cluster = clusterFolder({});
const sources = { tarball: "", git: "" };

const linesOf = (file) =>
  fs
    .readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

// The tarball is of the working tree, and the repository of its last commit.
beforeAll(async () => {
  const pack = ["pack", "--silent", "--pack-destination", home];
  sources.tarball = join(home, String(execFileSync("npm", pack)).trim());
  const repository = join(home, "cohort.git");
  const origin = pathToFileURL(resolve()).href;
  execFileSync("git", [
    "clone",
    "-q",
    "--bare",
    "--depth=1",
    origin,
    repository,
  ]);
  sources.git = `git+${pathToFileURL(repository)}`;
  await own(home);
  await cluster.serve("all");
});

async function installed(node, source, typescript) {
  const project = await newProject(`${source} on ${node}`, node);
  const types = `@types/node@${parseInt(node, 10)}`;
  const packages = [sources[source], typescript, types];
  const { stderr } = await project.run("npm", "install", ...packages);
  expect(stderr).not.toContain("EBADENGINE");
  const { stdout } = await project.run("node", "--version");
  expect(stdout).toMatch(new RegExp(`^v${node}\\.`));
  return project;
}

describe.each([
  [OLDEST, "tarball", "typescript@5"],
  ["22", "git", "typescript@5"],
  ["24", "tarball", "typescript@7"],
])("on Node %s, from %s, with %s", (node, source, typescript) => {
  let project: Awaited<ReturnType<typeof installed>>;
  beforeAll(async () => {
    project = await installed(node, source, typescript);
  });

  test("a TypeScript program type-checks", async () => {
    await project.run("npx", "tsc");
    expect(fs.readdirSync(project.path("built"))).toContain("types.d.ts");
  });

  test("a cluster's client downloads no runtime and no model", async () => {
    const cache = `XDG_CACHE_HOME=${project.path("client cache")}`;
    const run = (...words) => project.run("env", cache, ...words);
    const { url } = cluster.services[0];
    const job = {
      model: JOB.model,
      extends: "quickstart",
      data: { system: null },
      sampling: JOB.sampling,
    };
    fs.writeFileSync(project.path("job.json"), JSON.stringify(job));
    const submit = ["submit", "job.json", ...BRIEF, "--url", url, "--watch"];
    const { stdout } = await run(COHORT, ...submit, "--json");
    const { id } = JSON.parse(stdout);
    const client = await run("node", "built/client.js", url, id);
    expect(client.stdout).toBe("succeeded\n");
    expect(fs.readdirSync(project.path("runs/from the cluster"))).toContain(
      "final",
    );
    expect(fs.existsSync(project.path("client cache"))).toBe(false);
    expect(fs.existsSync(project.path("node_modules/@tensorflow"))).toBe(false);
  });

  test("set-up says where it cannot run, and where it is untried", async () => {
    const setUp = (machine) =>
      project.run(
        ...["env", "PIP_NO_INDEX=1", "COHORT_CACHE_DIR=elsewhere"],
        ...["node", posingAs(machine), COHORT, "setup"],
      );
    await expect(setUp("darwin-arm64")).rejects.toThrow("runs on Linux");
    await expect(setUp("linux-arm64")).rejects.toThrow("not been tried on arm");
  });

  test("a step of the quickstart runs, and is reported", async () => {
    const train = ["train", "quickstart", ...BRIEF, "--out", "runs/first"];
    // A runtime that one Node has built serves the others.
    const isFirst = !fs.existsSync(join(home, ".cache"));
    const { stderr } = await project.run("npx", "cohort", ...train);
    expect(stderr.includes("Compiling")).toBe(isFirst);
    expect(fs.statSync(project.path("runs/first/final")).uid).not.toBe(0);
    expect(stderr).toContain("step 1/1");
    expect(stderr).not.toMatch(/Warning: /);
    await project.run(COHORT, "report", "runs/first");
    expect(
      fs.readdirSync(project.path("report"), { recursive: true }).join(),
    ).toContain(".png");
  });

  test("the program trains with its own reward", async () => {
    const { stdout, stderr } = await project.run("node", "built/train.js");
    expect(stdout).toBe("1\n");
    expect(stderr).not.toMatch(/(Deprecation|Experimental)Warning/);
    const samples = linesOf(project.path("runs/own reward/samples.jsonl"));
    expect(samples.map(({ split }) => split)).toContain("train");
    for (const { reply, reward } of samples) {
      expect(reward).toBeCloseTo(1 / (1 + reply.length));
    }
  });

  test("a Python reward grades, and the API serves its pages", async () => {
    fs.writeFileSync(project.path("replies.jsonl"), '{"reply": "abc"}');
    const grade = ["grade", "replies.jsonl", "--reward", "./brevity.py"];
    const { stdout } = await project.run(COHORT, ...grade, "--json");
    expect(JSON.parse(stdout).reward).toBe(0.25);

    const server = project.start(COHORT, "serve", "all", "--port=0");
    const ended = once(server, "close");
    onTestFinished(async () => void (server.kill() && (await ended)));
    const statuses = [];
    for await (const line of createInterface(server.stdout)) {
      const { msg, url } = JSON.parse(line);
      if (msg !== "Listening") continue;
      for (const route of ["/", "/v1/docs", "/v1/recipes"]) {
        statuses.push((await fetch(url + route)).status);
      }
      server.kill();
    }
    expect(statuses).toEqual([200, 200, 200]);
  });
});

describe("a global install", () => {
  const install = ({ run, path }, source) =>
    run("npm", "install", "--global", "--prefix", path(), source);

  test("from git is refused, and the way round gives the command", async () => {
    const project = await newProject("global from git", "24");
    await expect(install(project, sources.git)).rejects.toThrow('"npm pack"');
    const packed = await project.run("npm", "pack", "--silent", sources.git);
    await install(project, project.path(packed.stdout.trim()));
    const { stdout } = await project.run("bin/cohort", "recipes");
    expect(stdout).toMatch(/^quickstart /m);
  });

  test("of a new clone gives the command", async () => {
    const project = await newProject("global from a clone", OLDEST);
    await project.run("git", "clone", join(home, "cohort.git"), "clone");
    await install(project, project.path("clone"));
    const { stdout } = await project.run("bin/cohort", "recipes");
    expect(stdout).toMatch(/^quickstart /m);
  });
});
