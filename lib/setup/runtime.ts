/**
 * Builds what the engine loads, in the user's cache: TensorFlow, TensorFlow.js with
 * its binding, and our kernels or CUDA. Once they are there, this only hashes our
 * native sources: it needs no network, tool, lock or write access.
 */

import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { sum } from "../arrays.ts";
import type { Device, Kernels } from "../engine/engine.ts";
import type { OnProgress } from "../progress.ts";
import { cacheFolder, pathFromEnvironment } from "./cache.ts";
import { cudaStage } from "./cuda.ts";
import { requireSpace, type Store, writingTo } from "./disk.ts";
import { withLock } from "./lock.ts";
import { bindingStage, kernelStage } from "./native.ts";
import { KERNEL_FEATURES } from "./processor.ts";
import { markUsed, prune } from "./prune.ts";
import type { Stage } from "./stage.ts";
import { tensorflowStage } from "./tensorflow.ts";
import { findTool } from "./tools.ts";

export interface Runtime {
  /** Holds `node_modules/@tensorflow/tfjs-node-gpu`, ready to load. */
  folder: string;
  /** Null for `kernels` of `none` or `gpu`. */
  kernelLibrary: string | null;
  /** Holds CUDA's libraries. Null on the CPU. */
  cuda: string | null;
}

export function runtimeFolder(): string {
  return (
    pathFromEnvironment("COHORT_RUNTIME_DIR") ?? join(cacheFolder(), "runtime")
  );
}

/** Whether an engine can start on the CPU with nothing to download. */
export function hasRuntime(): boolean {
  const { path } = tensorflowStage(runtimeFolder(), "cpu");
  return existsSync(path) && existsSync(bindingStage(path).path);
}

export async function ensureRuntime({
  kernels,
  device = "cpu",
  onProgress = () => {},
}: {
  kernels: Kernels;
  device?: Device;
  onProgress?: OnProgress;
}): Promise<Runtime> {
  const root = runtimeFolder();
  const { runtime, stages } = piecesOf(root, kernels, device);
  for (const { path } of stages) markUsed(path);
  if (stages.every(({ path }) => existsSync(path))) return runtime;
  await ensureStages(root, stages, onProgress);
  // This release's other pieces stay however old they are, as in an image's layer.
  const devices: Device[] = process.arch === "x64" ? ["cpu", "gpu"] : ["cpu"];
  const ours = devices.flatMap((device) =>
    kernelsFor(device).flatMap((one) => piecesOf(root, one, device).stages),
  );
  await prune(
    root,
    ours.map(({ path }) => path),
  );
  return runtime;
}

/** All that a machine of this architecture may need, whatever its processor. */
export function kernelsFor(device: Device): Kernels[] {
  if (device === "gpu") return ["gpu"];
  if (process.arch !== "x64") return ["none"];
  return Object.keys(KERNEL_FEATURES) as Kernels[];
}

/** The GPU's programs get the GPU's build of TensorFlow, also on the CPU. */
function piecesOf(
  root: string,
  kernels: Kernels,
  device: Device,
): { runtime: Runtime; stages: Stage[] } {
  const tensorflow = tensorflowStage(root, kernels === "gpu" ? "gpu" : "cpu");
  const binding = bindingStage(tensorflow.path);
  const library =
    kernels === "none" || kernels === "gpu"
      ? null
      : kernelStage(tensorflow.path, kernels);
  const cuda = device === "gpu" ? cudaStage(root) : null;
  return {
    runtime: {
      folder: binding.path,
      kernelLibrary: library?.path ?? null,
      cuda: cuda?.path ?? null,
    },
    stages: [tensorflow, binding, library, cuda].filter((one) => !!one),
  };
}

/** Builds the missing stages in order, while no other process does. */
export async function ensureStages(
  root: string,
  stages: Stage[],
  onProgress: OnProgress,
): Promise<void> {
  const missing = (): Stage[] => stages.filter(({ path }) => !existsSync(path));
  const variable = process.env.COHORT_RUNTIME_DIR
    ? "COHORT_RUNTIME_DIR"
    : "COHORT_CACHE_DIR";
  const store = { folder: root, variable };
  await writingTo(store, () =>
    withLock(
      join(root, "setup.lock"),
      () => build(store, missing(), onProgress),
      () => onProgress({ task: "Waiting for another set-up to finish" }),
    ),
  );
}

async function build(
  store: Store,
  stages: Stage[],
  onProgress: OnProgress,
): Promise<void> {
  // A killed set-up leaves its draft, and its compiler may still be writing there.
  const drafts = join(store.folder, "drafts");
  await rm(drafts, { recursive: true, force: true }).catch(() => {});
  await mkdir(drafts, { recursive: true });

  // What can be known to fail does so before anything is downloaded.
  const tools = new Set(stages.flatMap((stage) => stage.tools));
  const commands = new Map([...tools].map((tool) => [tool, findTool(tool)]));
  requireSpace(store, sum(stages.map(({ bytes }) => bytes)), "Set-up");

  for (const stage of stages) {
    const scratch = await mkdtemp(join(drafts, "stage-"));
    try {
      const draft = join(scratch, basename(stage.path));
      await stage.build(draft, {
        command: (tool) => commands.get(tool) ?? findTool(tool),
        onProgress,
      });
      await rename(draft, stage.path);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
}
