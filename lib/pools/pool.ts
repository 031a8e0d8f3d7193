/** Finds the pool that a job names, and says whether it can sample that job. */

import { show } from "../data/values.ts";
import type { Engine, Precision, Quantize } from "../engine/engine.ts";
import { InputError } from "../errors.ts";
import type { Problem } from "../job/problems.ts";
import type { Job } from "../job/schema.ts";
import { keyOf } from "../servers/key.ts";
import type { Server, Servers } from "../servers/registry.ts";
import type { RemoteDialect, Traits } from "./dialect.ts";
import type { PoolEntry } from "./entry.ts";
import { llamaCpp, startLlama } from "./llama/pool.ts";
import { sglang } from "./sglang.ts";
import { vllm } from "./vllm.ts";

interface Common {
  /** For messages, such as `pool "gpus"`. */
  label: string;
  concurrency: number;
  tolerance: number;
}

/** Servers that the operator runs. The learner gives them weights through a folder. */
export interface RemotePool extends Common {
  kind: "remote";
  dialect: RemoteDialect;
  servers: Server[];
  folder: string;
  serverFolder: string;
}

/** Each worker runs a server of its own, and gives it weights as it would an engine. */
export interface LocalPool extends Common {
  kind: "local";
  dialect: Traits;
  /** `folder` holds the base model. */
  start(folder: string, form: ModelForm): Promise<LocalServer>;
}

export interface ModelForm {
  precision: Precision;
  quantize?: Quantize;
  threads?: number | null;
}

/** What a worker needs of an engine. */
export type Sampler = Pick<
  Engine,
  | "sample"
  | "release"
  | "loadAdapter"
  | "loadWeights"
  | "unloadAdapter"
  | "close"
>;

interface LocalServer extends Sampler {
  context(): Promise<number>;
}

type Pool = RemotePool | LocalPool;

const DIALECTS = { vllm, sglang, "llama.cpp": llamaCpp } satisfies Record<
  PoolEntry["type"],
  Pool["dialect"]
>;

/** Throws an `InputError` if it is not registered, or if its key is missing. */
export function locatePool(name: string, servers: Servers): Pool {
  const entry = servers.pools.get(name);
  if (!entry) throw new InputError(unknownPool(name, servers).message);
  const label = `pool ${show(name)}`;
  const { concurrency, tolerance } = entry;
  const common = { label, concurrency, tolerance };
  if (entry.type === "llama.cpp")
    return {
      ...common,
      kind: "local",
      dialect: llamaCpp,
      start: (folder, form) =>
        startLlama({ label, settings: entry, folder, ...form }),
    };
  const key = keyOf(entry, label);
  return {
    ...common,
    kind: "remote",
    dialect: DIALECTS[entry.type],
    servers: entry.servers.map((url, index) => ({
      label: `server ${index + 1} of ${label}`,
      url,
      key,
    })),
    folder: entry.folder,
    serverFolder: entry.serverFolder ?? entry.folder,
  };
}

/** What can be told without asking a server. */
export function poolProblems(job: Job, servers: Servers): Problem[] {
  const { pool } = job.rollouts;
  if (pool === null) return [];
  const entry = servers.pools.get(pool);
  if (!entry) return [unknownPool(pool, servers)];
  const { name, ranges } = DIALECTS[entry.type];
  const asked = [
    ["sampling", "temperature", job.sampling.temperature],
    ["eval", "temperature", job.eval.temperature],
    ["sampling", "repetitionPenalty", job.sampling.repetitionPenalty],
  ] as const;
  return asked.flatMap(([section, key, value]) => {
    const [least, most] = ranges[key];
    // Every server takes a temperature of 0, as greedy decoding.
    if (!value || (value >= least && value <= most)) return [];
    const limit = value < least ? `at least ${least}` : `at most ${most}`;
    const message = `${section}.${key} is ${value}, but ${name}, which pool ${show(pool)} runs, takes ${limit}.`;
    return [{ path: [section, key], message }];
  });
}

/** Throws an `InputError` with each of the `poolProblems`. */
export function checkPool(job: Job, servers: Servers): void {
  const messages = poolProblems(job, servers).map(({ message }) => message);
  if (messages.length > 0) throw new InputError(messages.join("\n"));
}

function unknownPool(name: string, { pools }: Servers): Problem {
  const names = [...pools.keys()].join(", ") || "none";
  return {
    path: ["rollouts", "pool"],
    message: `rollouts.pool is ${show(name)}, which is not a pool in COHORT_SERVERS_FILE (it has ${names}).`,
  };
}
