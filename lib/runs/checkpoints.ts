/**
 * `checkpoints/step-N/`: all that a run needs to go on from step N. Each is also
 * a PEFT adapter. It appears whole, and is trusted only if its checksums hold.
 */

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { OptimizerState } from "../engine/engine.ts";
import type { Adapter } from "../model/adapter.ts";
import type { Architecture } from "../model/architecture.ts";
import { fromFloat32, toFloat32 } from "../model/floats.ts";
import {
  type BaseModel,
  readPeftAdapter,
  writePeftAdapter,
} from "../model/peft.ts";
import { openSafetensors, writeSafetensors } from "../model/safetensors.ts";
import type { EvalMetrics, SampleRecord } from "../telemetry/metrics.ts";
import { findDamage, writeChecksums } from "./checksums.ts";
import { removeFolder, writeFolder } from "./durable.ts";
import type { LogLengths } from "./logs.ts";
import { RUN_FORMAT } from "./record.ts";

export const CHECKPOINTS = "checkpoints";

const STATE = "state.json";
const OPTIMIZER = "optimizer.safetensors";
const FILES = [
  STATE,
  OPTIMIZER,
  "adapter_config.json",
  "adapter_model.safetensors",
];

export interface Evaluation {
  metrics: EvalMetrics;
  /** The first few, to show. */
  samples: SampleRecord[];
}

/** How far a run has come, apart from its tensors. */
export interface RunState {
  step: number;
  /** Every earlier place in the data order has been applied or set aside. */
  position: number;
  /** The sum of the steps' `seconds`. */
  seconds: number;
  setAsidePrompts: number;
  nonFiniteUpdates: number;
  rewardErrors: number;
  peakMemoryBytes: number;
  firstEvaluation: Evaluation | null;
  lastEvaluation: Evaluation | null;
  /** A few replies of the last step, to show. */
  lastSamples: SampleRecord[];
}

export interface Snapshot {
  state: RunState;
  adapter: Adapter;
  optimizer: OptimizerState;
}

export interface Checkpoint extends Snapshot {
  /** Of the learner that wrote it. */
  epoch: number;
  logs: LogLengths;
}

export function writeCheckpoint(
  run: string,
  { state, adapter, optimizer, epoch, logs }: Checkpoint,
  architecture: Architecture,
  base: BaseModel,
): void {
  const name = `step-${String(state.step).padStart(6, "0")}`;
  writeFolder(join(run, CHECKPOINTS, name), (draft) => {
    writePeftAdapter(draft, adapter, architecture, base);
    writeOptimizer(join(draft, OPTIMIZER), optimizer);
    const text = JSON.stringify({ format: RUN_FORMAT, epoch, logs, state });
    writeFileSync(join(draft, STATE), `${text}\n`);
    writeChecksums(draft);
  });
}

export function readCheckpoint(
  folder: string,
  architecture: Architecture,
): Checkpoint {
  const { epoch, logs, state } = JSON.parse(
    readFileSync(join(folder, STATE), "utf8"),
  );
  const adapter = readPeftAdapter(folder, architecture);
  const optimizer = readOptimizer(join(folder, OPTIMIZER), adapter);
  return { state, adapter, optimizer, epoch, logs };
}

/** The newest whole checkpoint's folder. `onDamaged` hears of any newer one. */
export function newestCheckpoint(
  run: string,
  onDamaged: (folder: string, damage: string) => void,
): string | null {
  for (const folder of newestFirst(run)) {
    const damage = findDamage(folder, FILES);
    if (damage === null) return folder;
    onDamaged(folder, damage);
  }
  return null;
}

export function pruneCheckpoints(run: string, keep: number): void {
  for (const folder of newestFirst(run).slice(keep)) removeFolder(folder);
}

function newestFirst(run: string): string[] {
  const parent = join(run, CHECKPOINTS);
  const stepOf = (name: string): number => Number(name.slice("step-".length));
  return (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => /^step-\d+$/.test(name))
    .sort((a, b) => stepOf(b) - stepOf(a))
    .map((name) => join(parent, name));
}

function writeOptimizer(file: string, optimizer: OptimizerState): void {
  const tensors = (["firstMoments", "secondMoments"] as const).flatMap((kind) =>
    optimizer[kind].map((values, layer) => [
      `${kind}.${layer}`,
      fromFloat32(values),
    ]),
  );
  writeSafetensors(file, Object.fromEntries(tensors), {
    updates: String(optimizer.updates),
  });
}

function readOptimizer(path: string, adapter: Adapter): OptimizerState {
  const file = openSafetensors(path);
  const read = (kind: string): Float32Array[] =>
    adapter.layers.map(({ length }, layer) =>
      toFloat32(file.read(`${kind}.${layer}`, [length])),
    );
  try {
    return {
      updates: Number(file.metadata.updates),
      firstMoments: read("firstMoments"),
      secondMoments: read("secondMoments"),
    };
  } finally {
    file.close();
  }
}
