/** Stand-ins that are set up as the manual says, and the pool that they form. */

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, onTestFinished } from "vitest";
import { readArchitecture } from "../../lib/model/config.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { registeredServers } from "../../lib/servers/registry.ts";
import { forward, logSoftmax } from "../servers/stand-ins/model.ts";
import { startSglang } from "../servers/stand-ins/sglang.ts";
import { startVllm } from "../servers/stand-ins/vllm.ts";

export const MODEL = resolve("test/fixtures/models/llama");
export const architecture = readArchitecture(MODEL);
export const tokenizer = loadTokenizer(MODEL);
export const TYPES = ["vllm", "sglang"] as const;

const root = mkdtempSync(join(tmpdir(), "cohort-pools-"));
afterAll(() => rmSync(root, { recursive: true }));
export const scratch = () => mkdtempSync(join(root, "part-"));

const FLAGS = {
  vllm: { runtimeLora: true, devMode: true, maxLoras: 4, version: "0.27.0" },
  sglang: { loraTargetModules: "all" },
};

export function startStandIn(type, flags = {}) {
  const start = type === "vllm" ? startVllm : startSglang;
  const usual = { model: MODEL, enableLora: true, maxLoraRank: 16 };
  return start({ ...usual, ...FLAGS[type], ...flags });
}

/** It is killed when the test ends. */
export async function startServer(type, flags = {}) {
  const server = await startStandIn(type, flags);
  onTestFinished(() => server.kill());
  return server;
}

/** A servers file whose one pool is `gpus`. */
export function register(type, standIns, settings = {}) {
  const file = join(scratch(), "servers.json");
  const servers = standIns.map(({ url }) => url);
  const gpus = { type, servers, folder: "pool", ...settings };
  writeFileSync(file, JSON.stringify({ gpus }));
  const folder = resolve(file, "..", gpus.folder);
  return { file, folder, servers: registeredServers(file) };
}

export const completions = (server) =>
  server.requests.filter(({ route }) => route === "POST /v1/completions");

/** By the stand-ins' own arithmetic, which shares nothing with the engine's. */
export function logprobsUnder(
  checkpoint,
  lora,
  { ids, mask },
  temperature = 1,
) {
  const past = [];
  return ids.slice(0, -1).flatMap((id, place) => {
    const logits = forward(architecture, checkpoint, lora, id, past);
    if (!mask[place + 1]) return [];
    return logSoftmax(logits.map((x) => x / temperature))[ids[place + 1]];
  });
}

export const distance = (a, b) =>
  Math.max(...a.map((value, index) => Math.abs(value - b[index])));
