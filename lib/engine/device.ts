/** From `auto`, `cpu` or `gpu` to the device that an engine runs on. */

import { InputError, OutageError } from "../errors.ts";
import { describeGpu, findGpu, type Gpu } from "../setup/nvidia.ts";
import { DEVICES, type DeviceSetting } from "./options.ts";

export interface ChosenDevice {
  /** Null is the CPU. */
  gpu: Gpu | null;
  /** What `auto` chose, and why. Null if it had no choice to make. */
  notice: string | null;
}

/** The engine's process cannot open the GPU that it was given. */
export class NoDeviceError extends OutageError {
  override name = "NoDeviceError";
}

/** `COHORT_DEVICE` says what `auto` means on this machine. */
export function deviceSetting(given: DeviceSetting = "auto"): DeviceSetting {
  if (given !== "auto") return given;
  const variable = process.env.COHORT_DEVICE || "auto";
  const setting = DEVICES.find((device) => device === variable);
  if (setting) return setting;
  throw new InputError(
    `COHORT_DEVICE is "${variable}". Set it to auto, cpu or gpu.`,
  );
}

export function chooseDevice(given?: DeviceSetting): ChosenDevice {
  const setting = deviceSetting(given);
  if (setting === "cpu") return { gpu: null, notice: null };
  const found = findGpu();
  if ("uuid" in found) {
    const notice = `Using ${describeGpu(found)}.`;
    return { gpu: shareOf(found), notice: setting === "auto" ? notice : null };
  }
  if (setting === "auto") {
    return { gpu: null, notice: `Using the CPU: ${found.reason}.` };
  }
  throw new InputError(
    `The device is set to gpu, but ${found.reason}. ${found.mend} Or set the device to cpu.`,
  );
}

/** TensorFlow gives no memory back, so engines on one GPU each keep to a fixed part. */
function shareOf(gpu: Gpu): Gpu {
  const variable = process.env.COHORT_GPU_SHARE || "1";
  const share = Number(variable);
  if (!(share > 0 && share <= 1)) {
    throw new InputError(
      `COHORT_GPU_SHARE is "${variable}". Set it above 0, and to at most 1.`,
    );
  }
  const totalBytes = share * gpu.totalBytes;
  const freeBytes = Math.min(gpu.freeBytes, totalBytes);
  const reservedBytes = gpu.freeBytes - freeBytes;
  return { ...gpu, totalBytes, freeBytes, reservedBytes };
}
