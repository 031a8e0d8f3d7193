/** The driver, the device, the runtime, and whether together they compute rightly. */

import { at } from "../../lib/arrays.ts";
import { deviceSetting } from "../../lib/engine/device.ts";
import type { Device, DeviceSetting } from "../../lib/engine/engine.ts";
import { measureParity, PARITY_TOLERANCE } from "../../lib/engine/parity.ts";
import { type Machine, thisMachine } from "../../lib/engine/plan.ts";
import { counted, percent, size } from "../../lib/figures.ts";
import type { OnProgress } from "../../lib/progress.ts";
import { describeGpu, findGpu, listGpus } from "../../lib/setup/nvidia.ts";
import { ensureRuntime, runtimeFolder } from "../../lib/setup/runtime.ts";
import {
  type Check,
  check,
  failed,
  ok,
  skipped,
  type Verdict,
  warning,
} from "./check.ts";

/** The first with bf16 in its tensor cores. */
const AMPERE = 8;

export async function engineChecks(
  given: DeviceSetting | undefined,
  onProgress: OnProgress,
): Promise<Check[]> {
  const setting = deviceSetting(given);
  const checks = [await check("driver", () => examineDriver(setting))];
  let machine: Machine;
  const device = (): Device => (machine.gpu ? "gpu" : "cpu");
  // Each needs the one before it.
  const steps = {
    device(): Verdict {
      machine = thisMachine(setting);
      return examineDevice(machine);
    },
    async runtime(): Promise<Verdict> {
      const kernels = at(machine.kernels, 0);
      await ensureRuntime({ device: device(), kernels, onProgress });
      return ok(
        `The ${device().toUpperCase()} runtime is in ${runtimeFolder()}.`,
      );
    },
    parity(): Promise<Verdict> {
      onProgress({ task: "Checking a small model" });
      return examineParity(device());
    },
  };
  let fault: string | undefined;
  for (const [name, step] of Object.entries(steps)) {
    const result = await check(name, () =>
      fault ? skipped(`It needs the ${fault}.`) : step(),
    );
    if (result.status === "failed") fault = name;
    checks.push(result);
  }
  return checks;
}

function examineDriver(setting: DeviceSetting): Verdict {
  if (setting === "cpu") return skipped("The device is set to cpu.");
  const found = findGpu();
  if ("uuid" in found) {
    const gpus = listGpus();
    const count = counted(Array.isArray(gpus) ? gpus.length : 1, "GPU");
    return ok(`NVIDIA ${found.driver}, with ${count}.`);
  }
  const detail = `No GPU is usable: ${found.reason}.\n${found.mend}`;
  return found.absent ? skipped(detail) : warning(detail);
}

function examineDevice({ gpu, cores, kernels, memoryBytes }: Machine): Verdict {
  const free = `${size(memoryBytes)} free`;
  if (!gpu) {
    return ok(
      `The CPU: ${counted(cores, "core")}, kernels ${kernels[0]}, ${free}.`,
    );
  }
  const found = `${describeGpu(gpu)}: compute capability ${gpu.capability.toFixed(1)}, ${free} of ${size(gpu.totalBytes)}.`;
  return gpu.capability >= AMPERE
    ? ok(found)
    : warning(
        `${found}\nIt has no bf16 hardware, so products run at the speed of float32.`,
      );
}

async function examineParity(device: Device): Promise<Verdict> {
  const parity = Object.entries(await measureParity(device));
  const errors = parity
    .map(([name, error]) => `${name} ${percent(error, 2)}`)
    .join(", ");
  const found = `Distance from float32 on the CPU: ${errors}.`;
  if (parity.every(([, error]) => error < PARITY_TOLERANCE)) return ok(found);
  const mend =
    device === "gpu"
      ? "Unset XLA_FLAGS, update the driver, or set the device to cpu"
      : "Delete the runtime's folder to have it built again, or set engine.kernels to none";
  return failed(
    `${found}\nEach should be under ${percent(PARITY_TOLERANCE)}. ${mend}.`,
  );
}
