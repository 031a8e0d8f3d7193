/** Chooses threads, kernels and a memory plan for a model on this machine. */

import { at } from "../arrays.ts";
import { allowedCores } from "../cgroups.ts";
import { InputError } from "../errors.ts";
import { type Architecture, weightList } from "../model/architecture.ts";
import type { Gpu } from "../setup/nvidia.ts";
import { supportedKernels } from "../setup/processor.ts";
import { chooseDevice } from "./device.ts";
import type {
  Device,
  DeviceSetting,
  EngineOptions,
  EnginePlan,
  Kernels,
} from "./engine.ts";
import { estimateMemory } from "./memory/estimate.ts";
import { freeMemory } from "./memory/free.ts";
import { cacheSlotBytes } from "./memory/passing.ts";
import type { Workload } from "./memory/workload.ts";

export interface Machine {
  cores: number;
  /** What is free now, on the GPU if there is one. */
  memoryBytes: number;
  /** Best first. */
  kernels: Kernels[];
  /** The one that the engine is to run on. */
  gpu?: Gpu;
  /** What `auto` chose, if it had a choice. */
  notice?: string | null;
}

/** Room in a micro-batch for the replies that share the longest prompt. */
const REPLY_ROWS = { cpu: 1536, gpu: 6144 };
/** Decoding is at full speed by this many replies at once. */
const AMPLE_REPLIES = { cpu: 64, gpu: 256 };
const AMPLE_CACHE_BYTES = 2 ** 30;
const FEWEST_ROWS = 256;
/** The share of the memory that a plan may take, since an estimate can be low. */
const SAFE_SHARE = 0.85;

/** What this process may use, container limits included. */
export function thisMachine(device?: DeviceSetting): Machine {
  const { gpu, notice } = chooseDevice(device);
  const cores = allowedCores();
  return gpu
    ? { cores, memoryBytes: gpu.freeBytes, kernels: ["gpu"], gpu, notice }
    : { cores, memoryBytes: freeMemory(), kernels: supportedKernels(), notice };
}

type Needs = Omit<EngineOptions, "folder"> & { workload?: Workload };

/**
 * The fastest plan that fits, or else the smallest. With memory to spare it does
 * not depend on how much, so two runs of a job round alike.
 */
export function choosePlan(
  architecture: Architecture,
  needs: Needs,
  machine: Machine,
): EnginePlan {
  const { longestSequence, plan: given = {} } = needs;
  const workload = needs.workload ?? samplingOnly(architecture, needs);
  const kernels = given.kernels ?? machine.kernels[0] ?? "none";
  const device: Device = machine.gpu ? "gpu" : "cpu";
  if (kernels !== "gpu" && !machine.kernels.includes(kernels)) {
    throw new InputError(
      machine.gpu
        ? `engine.kernels is ${kernels}, which is for a CPU. Leave it out, or set device: cpu.`
        : `engine.kernels is ${kernels}, which this processor cannot run. Use ${machine.kernels.join(" or ")}.`,
    );
  }
  // Plain XLA's attention costs the square of a micro-batch's rows.
  const replyRows =
    kernels === "none" ? REPLY_ROWS.cpu / 3 : REPLY_ROWS[device];
  const rows = halvings(
    longestSequence + replyRows,
    FEWEST_ROWS,
    given.microBatchTokens,
  );
  const passes = [false, true].flatMap((recompute) =>
    rows.map((microBatchTokens) => ({
      microBatchTokens,
      recompute: given.recompute ?? recompute,
    })),
  );
  const ampleSlots = Math.max(
    Math.floor(AMPLE_CACHE_BYTES / cacheSlotBytes(architecture, workload)),
    AMPLE_REPLIES[device] * longestSequence,
  );
  const caches = halvings(ampleSlots, longestSequence, given.cacheTokens).map(
    (cacheTokens) => ({ cacheTokens }),
  );

  const threads = given.threads ?? machine.cores;
  const smallest = {
    device,
    threads,
    kernels,
    ...last(passes),
    ...last(caches),
  };
  const peak = (plan: EnginePlan): number =>
    estimateMemory(architecture, workload, plan).peak;
  const least = peak(smallest);
  if (least > machine.memoryBytes) return smallest;
  // Others may be starting on the machine too, unless this is a job's own engine.
  const safe = needs.workload
    ? SAFE_SHARE * machine.memoryBytes
    : (least + machine.memoryBytes) / 2;
  const budget = Math.max(least, safe);
  const widened = (
    plan: EnginePlan,
    choices: Partial<EnginePlan>[],
  ): EnginePlan =>
    choices
      .map((choice) => ({ ...plan, ...choice }))
      .find((wider) => peak(wider) <= budget) ?? plan;
  return widened(widened(smallest, passes), caches);
}

/** From `most` down to `least`, unless the size is `given`. */
function halvings(most: number, least: number, given?: number): number[] {
  if (given !== undefined) return [given];
  return most > least
    ? [most, ...halvings(Math.floor(most / 2), least)]
    : [least];
}

function last<T>(items: T[]): T {
  return at(items, items.length - 1);
}

/** The layers' matrices, if they are kept in NF4. */
export function nf4Names(
  architecture: Architecture,
  quantize: Needs["quantize"],
): Set<string> {
  const matrices = weightList(architecture).filter(
    ({ kind }) => kind === "layerMatrix",
  );
  return new Set(
    quantize || architecture.quantized ? matrices.map(({ name }) => name) : [],
  );
}

/** A worker's: full batches of the longest sequences. */
function samplingOnly(
  architecture: Architecture,
  { precision, quantize, longestSequence: reply }: Needs,
): Workload {
  const prompts = { shared: 0, usualPrompt: 1, longestPrompt: 1 };
  return {
    precision,
    nf4: nf4Names(architecture, quantize),
    sampled: [{ ...prompts, count: Infinity, replies: 1, reply }],
    training: null,
  };
}
