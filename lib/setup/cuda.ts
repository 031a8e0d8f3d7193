/**
 * CUDA's libraries and its assembler, taken out of NVIDIA's wheels: those that
 * TensorFlow's `and-cuda` extra names. A machine then needs only the driver.
 */

import { readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fingerprint, type Stage } from "./stage.ts";
import { fetchWheel, unpackWheel, type Wheel } from "./wheel.ts";

const GLIBC_2_12 = "manylinux2010_x86_64.manylinux_2_12_x86_64";
const GLIBC_2_17 = "manylinux2014_x86_64.manylinux_2_17_x86_64";
const GLIBC_2_25 = "manylinux_2_25_x86_64";
const GLIBC_2_27 = "manylinux_2_27_x86_64";

// biome-ignore format: a table
const PINS = [
  ["cublas", "12.9.3.13", GLIBC_2_27, "d7d51055f161b317c7105ddaae90e71eda059026074ffef93cf7cde2886bfe72"],
  ["cuda-cupti", "12.9.79", GLIBC_2_25, "096bcf334f13e1984ba36685ad4c1d6347db214de03dbb6eebb237b41d9d934f"],
  ["cuda-nvcc", "12.9.86", GLIBC_2_12, "5d6a0d32fdc7ea39917c20065614ae93add6f577d840233237ff08e9a38f58f0"],
  ["cuda-nvrtc", "12.9.86", GLIBC_2_12, "210cf05005a447e29214e9ce50851e83fc5f4358df8b453155d5e1918094dcb4"],
  ["cuda-runtime", "12.9.79", GLIBC_2_17, "25bba2dfb01d48a9b59ca474a1ac43c6ebf7011f1b0b8cc44f54eb6ac48a96c3"],
  ["cudnn", "9.29.0.40", GLIBC_2_27, "d9b9184290e7f9997bcd7ccaef4e992f7f736e0717755bbd6002afac611e97aa"],
  ["cufft", "11.4.1.4", GLIBC_2_17, "c67884f2a7d276b4b80eb56a79322a95df592ae5e765cf1243693365ccab4e28"],
  ["curand", "10.3.10.19", GLIBC_2_27, "49b274db4780d421bd2ccd362e1415c13887c53c214f0d4b761752b8f9f6aa1e"],
  ["cusolver", "11.7.5.82", GLIBC_2_27, "15da72d1340d29b5b3cf3fd100e3cd53421dde36002eda6ed93811af63c40d88"],
  ["cusparse", "12.5.10.65", GLIBC_2_17, "73060ce019ac064a057267c585bf1fd5a353734151f87472ff02b2c5c9984e78"],
  ["nccl", "2.32.7", GLIBC_2_27, "bd5afed3ab97da24cfa7986abf061f84cb651f507d6b46ab12a0518f45cf5a4b"],
  ["nvjitlink", "12.9.86", GLIBC_2_12, "e3f1171dbdc83c5932a45f0f4c99180a70de9bd2718c1ab77d14104f6d7147f9"],
  ["nvshmem", "3.9.1", GLIBC_2_27, "635eadd36bc4ccb77e083fffd21944ff116d0185fdb6bea080b7797983fd6655"],
] as const;

const WHEELS = PINS.map(
  ([name, version, platform, sha256]): Wheel => ({
    project: `nvidia-${name}-cu12`,
    version,
    platform,
    sha256,
    anyPython: true,
  }),
);

/** Libraries under the names that they are loaded by, what XLA compiles with, and licences. */
const KEPT =
  /\/lib\/lib[^/]+\.so\.\d+(\.\d+)?$|\/bin\/ptxas$|\/libdevice\/|\/licen[sc]e(\.txt)?$/i;

/** 3.5 GB of wheels, and the 4.5 GB that is kept of them. */
const PEAK_BYTES = 8.2e9;

export function cudaStage(root: string): Stage {
  return {
    path: join(root, `cuda-12-${fingerprint([WHEELS, KEPT.source])}`),
    tools: ["pip"],
    bytes: PEAK_BYTES,
    async build(draft, workshop): Promise<void> {
      // They stay until all are unpacked, so an interruption loses no download.
      const downloads = join(root, "downloads");
      for (const wheel of WHEELS) {
        const file = await fetchWheel(wheel, downloads, workshop);
        workshop.onProgress({ task: `Unpacking ${wheel.project}` });
        await unpackWheel(file, draft, (path) =>
          KEPT.test(path) ? path : null,
        );
      }
      await rm(downloads, { recursive: true, force: true });
    },
  };
}

/** Has TensorFlow and XLA find these before any CUDA that the machine has. */
export function cudaEnvironment(folder: string): NodeJS.ProcessEnv {
  const { LD_LIBRARY_PATH, PATH, XLA_FLAGS = "" } = process.env;
  const nvidia = join(folder, "nvidia");
  const compiler = join(nvidia, "cuda_nvcc");
  const libraries = readdirSync(nvidia).map((name) =>
    join(nvidia, name, "lib"),
  );
  const list = (...paths: (string | undefined)[]): string =>
    paths.filter(Boolean).join(delimiter);
  return {
    // The rest stays, since a container may have the driver's library only there.
    LD_LIBRARY_PATH: list(...libraries, LD_LIBRARY_PATH),
    PATH: list(join(compiler, "bin"), PATH),
    XLA_FLAGS: `--xla_gpu_cuda_data_dir="${compiler}" ${XLA_FLAGS}`.trim(),
  };
}
