/** The NVIDIA GPUs of this machine, as the driver's own `nvidia-smi` lists them. */

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { OutageError } from "../errors.ts";

export interface Gpu {
  /** As `nvidia-smi` numbers them. */
  index: number;
  uuid: string;
  name: string;
  driver: string;
  /** CUDA's compute capability, such as 9.0. */
  capability: number;
  totalBytes: number;
  freeBytes: number;
  /** Free, but left for the engine that shares the GPU. */
  reservedBytes?: number;
}

/** Why there is no GPU to use, as a clause, and how to get one, as a sentence. */
interface NoGpu {
  reason: string;
  mend: string;
  /** The machine shows no sign of having one. */
  absent?: true;
}

/** The first driver for CUDA 12. */
const OLDEST_DRIVER = 525;
/** Turing, the oldest that the pinned cuDNN runs on. */
const LEAST_CAPABILITY = 7.5;
/** The driver can take seconds to wake, but this must end within a service's lease. */
const ANSWER_MS = 20_000;
const FIELDS =
  "index,uuid,driver_version,compute_cap,memory.total,memory.free,name";
/** WSL keeps it off the PATH of services. */
const WSL_PROGRAM = "/usr/lib/wsl/lib/nvidia-smi";

const NO_DRIVER: NoGpu = {
  absent: true,
  reason: "no NVIDIA driver was found (nvidia-smi is not on the PATH)",
  mend: `Install NVIDIA's driver, ${OLDEST_DRIVER} or later. A container also needs to be given the GPU, as by "docker run --gpus all".`,
};

/**
 * The first GPU of `visible`, which has the form of `CUDA_VISIBLE_DEVICES`, if the
 * engine can run on it.
 */
export function findGpu(
  visible: string | undefined = process.env.CUDA_VISIBLE_DEVICES,
): Gpu | NoGpu {
  const gpus = listGpus();
  if (!Array.isArray(gpus)) return gpus;
  const first = visible?.split(",")[0];
  const gpu = gpus.find((one) => isAmong(one, first));
  if (gpu) return faultOf(gpu) ?? gpu;
  return {
    reason: `CUDA_VISIBLE_DEVICES is "${visible}", which names no whole GPU`,
    mend: `Unset it, or name one of ${gpus.map(describeGpu).join(", ")}.`,
  };
}

/** `visible` has the form of `CUDA_VISIBLE_DEVICES`, which unset admits all. */
export function isAmong({ index, uuid }: Gpu, visible?: string): boolean {
  const names = visible?.split(",").map((name) => name.trim());
  return (names ?? [uuid]).some(
    (name) =>
      name === String(index) ||
      (name.startsWith("GPU-") && uuid.startsWith(name)),
  );
}

export function describeGpu({ index, name }: Gpu): string {
  return `GPU ${index} (${name})`;
}

export function listGpus(): Gpu[] | NoGpu {
  const { error, status, stdout, stderr } = spawnSync(
    existsSync(WSL_PROGRAM) ? WSL_PROGRAM : "nvidia-smi",
    [`--query-gpu=${FIELDS}`, "--format=csv,noheader,nounits"],
    { encoding: "utf8", timeout: ANSWER_MS, killSignal: "SIGKILL" },
  );
  const code = (error as NodeJS.ErrnoException)?.code;
  if (code === "ENOENT") return NO_DRIVER;
  // There may well be a GPU, so this is neither a job's fault nor cause to use the CPU.
  if (code === "ETIMEDOUT") {
    throw new OutageError(
      `nvidia-smi did not answer in ${ANSWER_MS / 1000} s. If it is always slow, start nvidia-persistenced.`,
    );
  }
  const gpus = error || status !== 0 ? [] : stdout.split("\n").flatMap(parse);
  if (gpus.length > 0) return gpus;
  const said = error?.message ?? (stdout + stderr).trim().split("\n")[0];
  return {
    reason: `nvidia-smi lists no GPU (${said || "it said nothing"})`,
    mend: `Run nvidia-smi to see why. The driver must be ${OLDEST_DRIVER} or later, and one that was just updated needs a reboot.`,
  };
}

/** A figure that the driver withholds reads "[N/A]", and becomes NaN. */
function parse(line: string): Gpu[] {
  const [index, uuid, driver = "", capability, total, free, ...name] = line
    .trim()
    .split(", ");
  if (!uuid?.startsWith("GPU-")) return [];
  return [
    {
      index: Number(index),
      uuid,
      name: name.join(", "),
      driver,
      capability: Number(capability),
      totalBytes: Number(total) * 2 ** 20,
      freeBytes: Number(free) * 2 ** 20,
    },
  ];
}

/** What keeps the engine off this GPU, if anything does. */
export function faultOf(gpu: Gpu): NoGpu | undefined {
  if (process.arch !== "x64") {
    return {
      reason: `TensorFlow has no GPU build for ${process.arch}`,
      mend: "Use an x86-64 machine.",
    };
  }
  if (Number.parseInt(gpu.driver, 10) < OLDEST_DRIVER) {
    return {
      reason: `the NVIDIA driver, ${gpu.driver}, is too old for CUDA 12`,
      mend: `Update it to ${OLDEST_DRIVER} or later.`,
    };
  }
  if (gpu.capability < LEAST_CAPABILITY) {
    return {
      reason: `${describeGpu(gpu)} has compute capability ${gpu.capability.toFixed(1)}`,
      mend: `Choose one of ${LEAST_CAPABILITY} or more with CUDA_VISIBLE_DEVICES.`,
    };
  }
  if (Number.isNaN(gpu.freeBytes)) {
    return {
      reason: `${describeGpu(gpu)} does not report its memory, as under MIG`,
      mend: "Use a whole GPU.",
    };
  }
  return undefined;
}
