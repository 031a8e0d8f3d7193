/** `cohort setup`: builds the runtime ahead of its first use, as for an image. */

import { chooseDevice, deviceSetting } from "../lib/engine/device.ts";
import type { Device, DeviceSetting } from "../lib/engine/engine.ts";
import {
  ensureRuntime,
  kernelsFor,
  runtimeFolder,
} from "../lib/setup/runtime.ts";
import { progressTo, type Watch } from "../lib/telemetry/events.ts";
import { print, printJson } from "./terminal/output.ts";
import { watched } from "./terminal/watch.ts";

interface Flags {
  device?: DeviceSetting;
  json?: boolean;
}

export async function run(flags: Flags): Promise<void> {
  const device = await watched((watch) => setUp(flags, watch), undefined, {
    atOnce: true,
  });
  const folder = runtimeFolder();
  if (flags.json) return printJson({ device, folder });
  print([`The ${device.toUpperCase()} runtime is ready in ${folder}.`]);
}

/** What it builds does not depend on this machine's processor or GPU. */
async function setUp(flags: Flags, { onEvent }: Watch): Promise<Device> {
  let device = deviceSetting(flags.device);
  if (device === "auto") {
    const { gpu, notice } = chooseDevice();
    if (notice) onEvent({ type: "notice", message: notice });
    device = gpu ? "gpu" : "cpu";
  }
  for (const kernels of kernelsFor(device)) {
    await ensureRuntime({ device, kernels, onProgress: progressTo(onEvent) });
  }
  return device;
}
