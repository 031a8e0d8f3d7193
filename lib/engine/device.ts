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
    return { gpu: found, notice: setting === "auto" ? notice : null };
  }
  if (setting === "auto") {
    return { gpu: null, notice: `Using the CPU: ${found.reason}.` };
  }
  throw new InputError(
    `The device is set to gpu, but ${found.reason}. ${found.mend} Or set the device to cpu.`,
  );
}
