/**
 * Loaded into each Node process of a run, from the folder that holds the run. Adds the
 * process's readings to a file there, and changes nothing that it does.
 */

import { appendFileSync, statSync } from "node:fs";
import { isMainThread } from "node:worker_threads";
import type { EngineUsage } from "../../lib/engine/engine.ts";

export type Phase = "sampling" | "learning" | "publishing";

export interface Reading {
  pid: number;
  role: "main" | "engine" | "reward";
  /** Of `metrics.jsonl`, which tells the step. */
  logBytes: number;
  cpuSeconds: number;
  residentBytes: number;
  /** JavaScript's objects and buffers, with any that are yet to be collected. */
  heapBytes: number;
  /** What the engine has last told its parent. */
  usage?: Pick<EngineUsage, "programs" | "tensors">;
  /** The engine starts on this now. */
  begins?: Phase;
}

const READING_MS = 200;

/** By the engine's method that begins each. */
const PHASES: Record<string, Phase> = {
  sample: "sampling",
  beginBackward: "learning",
  share: "publishing",
};

const script = process.argv[1] ?? "";
const role = script.endsWith("engine/main.js")
  ? "engine"
  : script.endsWith("cli/main.js")
    ? "main"
    : "reward";
let usage: Reading["usage"];

function read(begins?: Phase): void {
  const log = new URL("run/metrics.jsonl", import.meta.url);
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed, external } = process.memoryUsage();
  const reading: Reading = {
    pid: process.pid,
    role,
    logBytes: statSync(log, { throwIfNoEntry: false })?.size ?? 0,
    cpuSeconds: (user + system) / 1e6,
    residentBytes: rss,
    heapBytes: heapUsed + external,
    usage,
    begins,
  };
  const file = new URL("readings.jsonl", import.meta.url);
  appendFileSync(file, `${JSON.stringify(reading)}\n`);
}

/** It adds no listener, which would be given the calls that wait for the engine's own. */
function overhearEngine(): void {
  const { emit, send } = process;
  let phase: Phase | undefined;
  function called({ method }: { method: string }): void {
    const next = PHASES[method];
    if (!next || next === phase) return;
    phase = next;
    read(next);
  }
  function answered({ result }: { result?: EngineUsage }): void {
    if (result?.programs === undefined) return;
    usage = { programs: result.programs, tensors: result.tensors };
  }
  Object.assign(process, {
    emit(...event: [string, Parameters<typeof called>[0]]): boolean {
      if (event[0] === "message") called(event[1]);
      return Reflect.apply(emit, process, event);
    },
    send(...message: Parameters<typeof answered>): boolean {
      answered(message[0]);
      return !!send && Reflect.apply(send, process, message);
    },
  });
}

if (isMainThread) {
  if (role === "engine") overhearEngine();
  setInterval(read, READING_MS).unref();
}
