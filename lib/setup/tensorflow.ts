/** TensorFlow's two libraries and its C headers, taken out of its wheel. */

import { createWriteStream, readFileSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { OutageError } from "../errors.ts";
import type { OnProgress } from "../progress.ts";
import { fingerprint, type Stage } from "./stage.ts";
import { fetchWheel, type Wheel } from "./wheel.ts";

export const LIBRARIES = [
  "libtensorflow_cc.so.2",
  "libtensorflow_framework.so.2",
];

const VERSION = "2.22.0";

const WHEELS: Record<string, Wheel> = {
  "linux-x64": {
    project: "tensorflow-cpu",
    version: VERSION,
    platform: "manylinux_2_27_x86_64",
    sha256: "8650f30f7d78344c8d0169dd3f3e27dc918970c27f74fe6b73c71dd54fe3d73e",
  },
  "linux-arm64": {
    project: "tensorflow",
    version: VERSION,
    platform: "manylinux_2_27_aarch64",
    sha256: "582a6dce72f9dc1b6f9e975ecc95244535ad430aa424b4355f8e972d8d9d24ed",
  },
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

/** The wheel's 294 MB and the 881 MB of libraries, with some to spare. */
const PEAK_BYTES = 1.25e9;

export function tensorflowStage(root: string): Stage {
  const machine = `${process.platform}-${process.arch}`;
  const wheel = WHEELS[machine];
  if (!wheel) throw unsupported(machine);
  return {
    path: join(root, `tensorflow-${VERSION}-${fingerprint([wheel, KEPT])}`),
    tools: ["pip"],
    bytes: PEAK_BYTES,
    async build(draft, workshop): Promise<void> {
      if (usesMusl()) throw unsupported("Linux with musl");
      if (process.arch === "arm64") {
        workshop.onProgress({ task: "Setting up for Arm, which is untested" });
      }
      const downloads = join(root, "downloads");
      const file = await fetchWheel(wheel, downloads, workshop);
      await unpack(file, draft, workshop.onProgress);
      await rm(downloads, { recursive: true, force: true });
    },
  };
}

async function unpack(
  wheel: string,
  folder: string,
  onProgress: OnProgress,
): Promise<void> {
  onProgress({ task: `Unpacking TensorFlow ${VERSION}` });
  const { default: yauzl } = await import("yauzl");
  const zip = await yauzl.openPromise(wheel);
  for await (const entry of zip.eachEntry()) {
    const path = entry.fileName.replace(/^tensorflow\//, "");
    if (path.endsWith("/") || !KEPT.some((kept) => path.startsWith(kept))) {
      continue;
    }
    const file = join(folder, path);
    await mkdir(dirname(file), { recursive: true });
    await pipeline(
      await zip.openReadStreamPromise(entry),
      createWriteStream(file, { flush: LIBRARIES.includes(path) }),
    );
  }
}

function usesMusl(): boolean {
  return readFileSync("/proc/self/maps", "utf8").includes("/ld-musl-");
}

function unsupported(machine: string): OutageError {
  return new OutageError(
    `Cohort's engine runs on Linux with glibc, on x86-64 or arm64, and this machine is ${machine}. Run it in a Debian or Ubuntu container, or on Windows under WSL 2.`,
  );
}
