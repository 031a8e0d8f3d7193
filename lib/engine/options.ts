/** What an engine is started with. */

import type { OnProgress } from "../progress.ts";

export type Precision = "bf16" | "float32";

/** How the layers' matrices are compressed as they load. */
export type Quantize = "nf4" | null;

/** The CPU's instruction set for our kernels, or `none` for plain XLA. */
export type CpuKernels = "amx" | "avx512" | "avx2" | "none";

/** `gpu` is XLA in the form that suits a GPU. A CPU can run that too, to check it. */
export type Kernels = CpuKernels | "gpu";

/** Our kernels then do all of a model's arithmetic, and XLA next to none. */
export function isAllNative(kernels: Kernels, precision: Precision): boolean {
  return kernels !== "none" && kernels !== "gpu" && precision === "bf16";
}

export const DEVICES = ["auto", "cpu", "gpu"] as const;

export type DeviceSetting = (typeof DEVICES)[number];

export type Device = Exclude<DeviceSetting, "auto">;

/** Every choice that can change a rounding, so a resumed run repeats them. */
export interface EnginePlan {
  device: Device;
  threads: number;
  kernels: Kernels;
  /** The most distinct tokens in one forward and backward pass. */
  microBatchTokens: number;
  /** Run each layer again in the backward pass instead of keeping its values. */
  recompute: boolean;
  /** The most tokens in the KV cache. Requests beyond that wait their turn. */
  cacheTokens: number;
}

export interface EngineOptions {
  /** A folder with `config.json` and safetensors weights. */
  folder: string;
  precision: Precision;
  quantize?: Quantize;
  /** The default is `auto`. A device in `plan` comes before it. */
  device?: DeviceSetting;
  /** The longest prompt plus reply, in tokens, for the memory plan. */
  longestSequence: number;
  /** What is left out is chosen from the machine. */
  plan?: Partial<EnginePlan>;
  onProgress?: OnProgress;
}
