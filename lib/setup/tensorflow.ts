/** TensorFlow's two libraries and its C headers, taken out of its wheel. */

import { rm } from "node:fs/promises";
import { join } from "node:path";
import { OutageError } from "../errors.ts";
import { requirePlatform, warnIfUntried } from "./platform.ts";
import { fingerprint, type Stage } from "./stage.ts";
import { fetchWheel, unpackWheel, type Wheel } from "./wheel.ts";

export const LIBRARIES = [
  "libtensorflow_cc.so.2",
  "libtensorflow_framework.so.2",
];

const VERSION = "2.22.0";

const WHEELS: Record<"x64" | "arm64", Wheel> = {
  x64: {
    project: "tensorflow-cpu",
    version: VERSION,
    platform: "manylinux_2_27_x86_64",
    sha256: "8650f30f7d78344c8d0169dd3f3e27dc918970c27f74fe6b73c71dd54fe3d73e",
  },
  arm64: {
    project: "tensorflow",
    version: VERSION,
    platform: "manylinux_2_27_aarch64",
    sha256: "582a6dce72f9dc1b6f9e975ecc95244535ad430aa424b4355f8e972d8d9d24ed",
  },
};

const GPU_WHEEL: Wheel = {
  project: "tensorflow",
  version: VERSION,
  platform: "manylinux_2_27_x86_64",
  sha256: "846a8605257ec92fb951298715e93c56def5c098eaedb79a9b0656f448c4c163",
};

/** Prefixes of the paths to keep, below the wheel's `tensorflow/`. */
const KEPT = [
  ...LIBRARIES,
  "include/tensorflow/c/",
  "include/tensorflow/core/platform/ctstring",
  "include/tsl/platform/ctstring",
  "include/xla/ffi/api/",
  "include/xla/tsl/c/",
];

/** The wheel and the libraries, with some to spare. */
const PEAK_BYTES = { cpu: 1.25e9, gpu: 2.2e9 };

export function tensorflowStage(root: string, build: "cpu" | "gpu"): Stage {
  const arch = requirePlatform();
  if (build === "gpu" && arch !== "x64") {
    throw new OutageError(
      `The GPU runtime is for x86-64, and this machine is ${arch}.`,
    );
  }
  const wheel = build === "gpu" ? GPU_WHEEL : WHEELS[arch];
  const name = build === "gpu" ? "tensorflow-gpu" : "tensorflow";
  return {
    path: join(root, `${name}-${VERSION}-${fingerprint([wheel, KEPT])}`),
    tools: ["pip"],
    bytes: PEAK_BYTES[build],
    async build(draft, workshop): Promise<void> {
      warnIfUntried(build);
      const downloads = join(root, "downloads");
      const file = await fetchWheel(wheel, downloads, workshop);
      workshop.onProgress({ task: `Unpacking TensorFlow ${VERSION}` });
      await unpackWheel(file, draft, kept);
      await rm(downloads, { recursive: true, force: true });
    },
  };
}

function kept(inWheel: string): string | null {
  const path = inWheel.replace(/^tensorflow\//, "");
  return KEPT.some((prefix) => path.startsWith(prefix)) ? path : null;
}
