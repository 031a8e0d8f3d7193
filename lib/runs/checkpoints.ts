/**
 * `checkpoints/step-N/`: all that a run needs to go on from step N. Each is also
 * a PEFT adapter. It appears whole, and is trusted only if its checksums hold.
 *
 * None is ever replaced. A step that is saved again becomes `step-N-2` and so on,
 * and its earlier save goes only once that is in place.
 */

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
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
import type { Fence } from "./fence.ts";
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
  /** Places of the order that were set aside, and the error of each such row. */
  setAsidePrompts: number;
  setAside: [place: string, error: string][];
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
  fence: Fence,
  { state, adapter, optimizer, epoch, logs }: Checkpoint,
  architecture: Architecture,
  base: BaseModel,
): void {
  const draft = fence.draftFolder((folder) => {
    writePeftAdapter(folder, adapter, architecture, base);
    writeOptimizer(join(folder, OPTIMIZER), optimizer);
    const text = JSON.stringify({ format: RUN_FORMAT, epoch, logs, state });
    writeFileSync(join(folder, STATE), `${text}\n`);
    writeChecksums(folder);
  });
  if (!hasCheckpoints(fence.folder)) {
    fence.put(
      CHECKPOINTS,
      fence.draftFolder(() => {}),
    );
  }
  const last = newestFirst(fence.folder).find(
    ({ step }) => step === state.step,
  );
  const name = `step-${String(state.step).padStart(6, "0")}`;
  fence.put(join(CHECKPOINTS, last ? `${name}-${last.save + 1}` : name), draft);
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
  for (const { name } of newestFirst(run)) {
    const folder = join(run, name);
    const damage = findDamage(folder, FILES);
    if (damage === null) return folder;
    onDamaged(folder, damage);
  }
  return null;
}

/** Leaves the last save of each of the newest `keep` steps. */
export function pruneCheckpoints(fence: Fence, keep: number): void {
  const kept = new Set<number>();
  for (const { name, step } of newestFirst(fence.folder)) {
    if (kept.size < keep && !kept.has(step)) kept.add(step);
    else fence.remove(name);
  }
}

/** Each `name` is a path in the run folder. */
function newestFirst(
  run: string,
): { name: string; step: number; save: number }[] {
  return (hasCheckpoints(run) ? readdirSync(join(run, CHECKPOINTS)) : [])
    .flatMap((entry) => {
      const [, step, save = 1] = /^step-(\d+)(?:-(\d+))?$/.exec(entry) ?? [];
      const name = join(CHECKPOINTS, entry);
      return step ? [{ name, step: Number(step), save: Number(save) }] : [];
    })
    .sort((a, b) => b.step - a.step || b.save - a.save);
}

/** Listed: `existsSync` says no on a failing disk, and from an NFS client's cache. */
function hasCheckpoints(run: string): boolean {
  return readdirSync(run).includes(CHECKPOINTS);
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
