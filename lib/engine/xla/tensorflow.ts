/**
 * Loads @tensorflow/tfjs-node-gpu from the runtime folder. This is the only file
 * that reaches into its back end, for what its public API has no word for: bf16
 * tensors, variables and compiled functions.
 */

import { createRequire } from "node:module";
import { join } from "node:path";
import util from "node:util";
import type * as Core from "@tensorflow/tfjs-core";
import { NoDeviceError } from "../device.ts";
import type { Device } from "../options.ts";

export type Tensor = Core.Tensor;
export type Tensor1D = Core.Tensor1D;

/** TensorFlow.js. Unset until `loadTensorFlow` has run. */
export let tf: typeof Core;

/** A native tensor that JavaScript does not track. */
export interface Handle {
  id: number;
  shape: number[];
  dtype: number;
}

export interface Attribute {
  name: string;
  type: number;
  value: string | number | boolean | number[];
}

interface NodeBackend {
  binding: {
    executeOp(
      name: string,
      attributes: Attribute[],
      inputs: number[],
      outputs: number,
    ): Handle[];
    createTensor(shape: number[], dtype: number, bytes: Uint8Array): number;
    getNumOfTensors(): number;
  };
  isUsingGpuDevice: boolean;
  getInputTensorIds(tensors: Tensor[]): number[];
  createOutputTensor(handle: Handle): Tensor;
}

let backend: NodeBackend;

export function loadTensorFlow(runtime: {
  folder: string;
  kernelLibrary: string | null;
}): void {
  // The package calls these two, which Node 23 removed.
  Object.assign(util, {
    isArray: Array.isArray,
    isNullOrUndefined: (value: unknown) => value == null,
  });
  const require = createRequire(join(runtime.folder, "package.json"));
  tf = require("@tensorflow/tfjs-node-gpu");
  backend = tf.findBackend("tensorflow") as unknown as NodeBackend;
  if (runtime.kernelLibrary) require(runtime.kernelLibrary);
}

export const attribute = {
  string: (name: string, value: string): Attribute => ({
    name,
    type: 0,
    value,
  }),
  type: (name: string, value: number): Attribute => ({ name, type: 4, value }),
  shape: (name: string, value: number[]): Attribute => ({
    name,
    type: 5,
    value,
  }),
};

/** Runs a TensorFlow op or registered function. `adopt` every result. */
export function execute(
  name: string,
  attributes: Attribute[],
  inputs: Tensor[],
  outputs: number,
): Handle[] {
  const ids = backend.getInputTensorIds(inputs);
  return backend.binding.executeOp(name, attributes, ids, outputs);
}

/** Gives a handle to a tensor, so that `tidy` and `dispose` free it. */
export function adopt(handle: Handle): Tensor {
  return backend.createOutputTensor(handle);
}

export function fromBytes(
  bytes: Uint8Array,
  shape: number[],
  dtype: number,
): Handle {
  return {
    id: backend.binding.createTensor(shape, dtype, bytes),
    shape,
    dtype,
  };
}

export function platform(): "CPU" | "CUDA" {
  return backend.isUsingGpuDevice ? "CUDA" : "CPU";
}

/** TensorFlow passes over a GPU that it cannot open, and runs on the CPU. */
export function requireDevice(device: Device): void {
  if (device === "cpu" || backend.isUsingGpuDevice) return;
  throw new NoDeviceError(
    "nvidia-smi lists a GPU, but TensorFlow cannot open it. Check that the driver's libcuda.so.1 can be loaded, and in a container that NVIDIA_DRIVER_CAPABILITIES has compute. Or set the device to cpu.",
  );
}

export function liveTensors(): number {
  return backend.binding.getNumOfTensors();
}
