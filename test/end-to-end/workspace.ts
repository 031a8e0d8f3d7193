/** A user's folder with a small job in it, and the built command to run there. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { parentOf } from "../../lib/monitoring/processes.ts";

export const MODELS = resolve("test/fixtures/models");
const MAIN = resolve("dist/cli/main.js");
if (!fs.existsSync(MAIN)) throw new Error("Run `npm run build` first.");

/** The share of a reply that is letters. It hangs while a file `stall` exists. */
const LETTERS = `
import { existsSync, writeFileSync } from "node:fs";
export default async function ({ reply }: { reply: string }): Promise<number> {
  if (existsSync(new URL("stall", import.meta.url))) {
    writeFileSync(new URL("stalled", import.meta.url), "");
    await new Promise((resolve) => setTimeout(resolve, 1e6));
  }
  return reply.replace(/[^a-z]/g, "").length / Math.max(reply.length, 6);
}`;

export const JOB = {
  model: join(MODELS, "llama"),
  data: { train: "rows.jsonl", eval: "rows.jsonl" },
  rewards: [{ path: "letters.ts", timeoutSeconds: 1000 }],
  steps: 10,
  batch: { prompts: 4, replies: 8 },
  sampling: { maxTokens: 6 },
  optimizer: { learningRate: 0.01 },
};

/**
 * For a test that asserts learning. With 8 replies, one run in ten is late to take
 * off, or stays at a reward of a half.
 */
export const AMPLE_REPLIES = 24;

export function workspace(variables = {}) {
  const folder = fs.mkdtempSync(join(tmpdir(), "cohort-"));
  const children = [];
  afterAll(() => {
    for (const child of children) child.kill("SIGKILL");
    fs.rmSync(folder, { recursive: true, maxRetries: 3 });
  });
  const path = (...names) => join(folder, ...names);
  const write = (name, text) => fs.writeFileSync(path(name), text);
  const read = (name) => fs.readFileSync(path(name), "utf8");
  const rows = range(12).map((i) => ({ prompt: `${i} + 1`, gold: i + 1 }));
  write("rows.jsonl", rows.map((row) => JSON.stringify(row)).join("\n"));
  write("letters.ts", LETTERS);
  write("job.json", JSON.stringify(JOB));

  /** Node, in its own process group as a shell would put it. */
  function startNode(...args) {
    const child = spawn(process.execPath, args, {
      cwd: folder,
      env: { ...process.env, ...variables },
      detached: true,
    });
    children.push(child);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    const ended = once(child, "close").then(([code]) => ({ code, ...output }));
    async function says(pattern) {
      while (!pattern.test(output.stderr)) {
        const over = ended.then(() => "over");
        const next = await Promise.race([once(child.stderr, "data"), over]);
        if (next === "over")
          throw new Error(`No ${pattern} in ${output.stderr}`);
      }
    }
    return { pid: child.pid, output, ended, says };
  }
  const start = (...args) => startNode(MAIN, ...args);
  const cohort = (...args) => start(...args).ended;

  return {
    path,
    write,
    read,
    exists: (name) => fs.existsSync(path(name)),
    lines: (name) =>
      read(name)
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line)),
    weights: (run) =>
      fs
        .readFileSync(path(run, "final/adapter_model.safetensors"))
        .toString("hex"),
    startNode,
    start,
    cohort,
    async json(...args) {
      const { code, stdout, stderr } = await cohort(...args, "--json");
      if (code !== 0) throw new Error(`Exit code ${code}: ${stderr}`);
      return JSON.parse(stdout);
    },
  };
}

export function descendants(pid) {
  return fs
    .readdirSync("/proc")
    .map(Number)
    .filter((other) => other > 0 && parentOf(other) === pid)
    .flatMap((child) => [child, ...descendants(child)]);
}

export function engineOf(pid) {
  return descendants(pid).find((child) =>
    fs.readFileSync(`/proc/${child}/cmdline`, "utf8").includes("engine/main"),
  );
}

export function isAlive(pid) {
  return parentOf(pid) !== null;
}

export function allGone(pids) {
  return vi.waitUntil(() => !pids.some(isAlive), {
    timeout: 20_000,
  });
}
