import { spawnSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { cacheFolder } from "../../lib/setup/cache.ts";
import { cudaStage } from "../../lib/setup/cuda.ts";
import { supportedKernels } from "../../lib/setup/processor.ts";
import {
  ensureRuntime,
  ensureStages,
  runtimeFolder,
} from "../../lib/setup/runtime.ts";
import { fingerprint, type Stage } from "../../lib/setup/stage.ts";
import { tensorflowStage } from "../../lib/setup/tensorflow.ts";
import { findTool, run } from "../../lib/setup/tools.ts";
import { scratch } from "./scratch.ts";

afterEach(() => {
  vi.unstubAllEnvs();
});

test("the built runtime computes, and is found again with no tools", async () => {
  const runtime = await ensureRuntime({ kernels: "none" });
  const script = `
    const tf = require("@tensorflow/tfjs-node-gpu");
    console.log(tf.backend().binding.TF_Version, tf.dot([1, 2], [3, 4]).arraySync());`;
  const { stdout } = spawnSync(process.execPath, ["-e", script], {
    cwd: runtime.folder,
    env: { ...process.env, FORCE_COLOR: "0" },
    encoding: "utf8",
  });
  expect(stdout).toBe("2.22.0 11\n");
  vi.stubEnv("PATH", "");
  expect(await ensureRuntime({ kernels: "none" })).toEqual(runtime);
});

test("a missing compiler stops set-up before anything is downloaded", async () => {
  vi.stubEnv("COHORT_CACHE_DIR", scratch()).stubEnv("CXX", "no-such-compiler");
  const onProgress = vi.fn();
  await expect(ensureRuntime({ kernels: "none", onProgress })).rejects.toThrow(
    /CXX is "no-such-compiler", which does not run/,
  );
  expect(onProgress).not.toHaveBeenCalled();
});

test.each([
  ["compiler", /apt install g\+\+/],
  ["pip", /apt install python3-pip/],
  ["npm", /comes with Node.js/],
] as const)("a missing %s says how to get it", (tool, advice) => {
  vi.stubEnv("PATH", scratch()).stubEnv("CXX", undefined);
  expect(() => findTool(tool)).toThrow(advice);
});

test("a set-up clears away other releases' pieces that have lain unused for a month", async () => {
  const binding = (await ensureRuntime({ kernels: "none" })).folder;
  const tensorflow = tensorflowStage(runtimeFolder(), "cpu").path;
  const cuda = basename(cudaStage("").path);
  const root = scratch({
    "tfjs-000000000000/package.json": "",
    "kernels-avx2-000000000000.node": "",
    "kernels-avx2-111111111111.node": "",
    "notes-000000000000": "",
    [`${cuda}/library`]: "",
    // It writes the file after -o, its last word.
    "compiler.sh": '#!/bin/sh\nfor last; do :; done; [ $# = 1 ] || : >"$last"',
  });
  for (const piece of [binding, tensorflow]) {
    symlinkSync(piece, join(root, basename(piece)));
  }
  for (const name of readdirSync(root)) {
    const then = new Date(Date.now() - (/1{12}/.test(name) ? 29 : 31) * 864e5);
    lutimesSync(join(root, name), then, then);
  }
  const before = readdirSync(root);
  const gone = () => before.filter((name) => !existsSync(join(root, name)));
  const compiler = join(root, "compiler.sh");
  chmodSync(compiler, 0o755);
  vi.stubEnv("COHORT_RUNTIME_DIR", root).stubEnv("CXX", compiler);

  await ensureRuntime({ kernels: "none" });
  expect(gone()).toEqual([]);
  const { mtimeMs } = lstatSync(join(root, basename(binding)));
  expect(Date.now() - mtimeMs).toBeLessThan(864e5);
  await ensureRuntime({ kernels: "avx2" });
  expect(gone()).toEqual([
    "kernels-avx2-000000000000.node",
    "tfjs-000000000000",
  ]);
});

describe("a stage", () => {
  function prepare(changes: Partial<Stage> = {}) {
    const root = scratch();
    const build = vi.fn(async (draft: string) => mkdirSync(draft));
    const stage = { path: join(root, "built"), tools: [], bytes: 1, build };
    const onProgress = vi.fn();
    const ensure = () =>
      ensureStages(root, [{ ...stage, ...changes }], onProgress);
    return { root, stage, ensure, onProgress };
  }

  test("asked for twice at once is built once", async () => {
    const { stage, ensure, onProgress } = prepare();
    await Promise.all([ensure(), ensure()]);
    expect(existsSync(stage.path)).toBe(true);
    expect(stage.build).toHaveBeenCalledOnce();
    expect(onProgress.mock.lastCall?.[0].task).toMatch(/^Waiting/);
  });

  test("that does not fit is refused up front", async () => {
    const { stage, ensure } = prepare({ bytes: 1e21 });
    await expect(ensure()).rejects.toThrow(/is free.*COHORT_CACHE_DIR/);
    expect(stage.build).not.toHaveBeenCalled();
  });

  test.each([
    ["we write", async () => writeFileSync("/dev/full", "x")],
    ["a tool writes", () => run(["cp", "/bin/sh", "/dev/full"], "Failed.")],
  ])("that fills the disk as %s leaves nothing", async (_, fill) => {
    vi.stubEnv("LC_ALL", "C");
    const { root, stage, ensure } = prepare({
      async build(draft) {
        mkdirSync(draft);
        await fill();
      },
    });
    mkdirSync(join(root, "drafts/of-a-killed-run"), { recursive: true });
    await expect(ensure()).rejects.toThrow(/filled up.*Free some space/);
    expect(existsSync(stage.path)).toBe(false);
    expect(readdirSync(join(root, "drafts"))).toEqual([]);
  });

  test("is named by its sources' contents, not their place", () => {
    const named = (flags: string, source: string) =>
      fingerprint(flags, [join(scratch({ "a.h": source }), "a.h")]);
    expect(named("-O3", "x")).toBe(named("-O3", "x"));
    expect(named("-O3", "x")).not.toBe(named("-O3", "y"));
    expect(named("-O3", "x")).not.toBe(named("-O1", "x"));
  });
});

test("a cache that cannot be written names its variable", async () => {
  vi.stubEnv("COHORT_CACHE_DIR", join(scratch({ file: "" }), "file"));
  await expect(ensureRuntime({ kernels: "none" })).rejects.toThrow(
    /Cannot write to .* Set COHORT_CACHE_DIR/,
  );
});

test.each([
  ["/mine", "/xdg", "/mine"],
  ["~/mine", "", join(homedir(), "mine")],
  ["", "/xdg", "/xdg/cohort"],
  ["", "relative", join(homedir(), ".cache/cohort")],
])("with %j and XDG %j the cache is found", (own, xdg, expected) => {
  vi.stubEnv("COHORT_CACHE_DIR", own).stubEnv("XDG_CACHE_HOME", xdg);
  expect(cacheFolder()).toBe(expected);
});

const SKYLAKE = "fma avx2 avx512f avx512dq avx512bw avx512vl";
test.each([
  [
    `flags\t\t: ${SKYLAKE} avx512_bf16 amx_bf16 amx_tile\n`,
    ["amx", "avx512", "avx2", "none"],
  ],
  [`flags\t\t: ${SKYLAKE} avx512_bf16\n`, ["avx512", "avx2", "none"]],
  [`flags\t\t: ${SKYLAKE}\n`, ["avx2", "none"]],
  ["flags\t\t: sse2 avx avx2\n", ["none"]],
  ["Features\t: fp asimd bf16\n", ["none"]],
])("a processor with %j runs %j", (cpuinfo, expected) => {
  expect(supportedKernels(cpuinfo)).toEqual(expected);
});
