/** Where the engine can run, and where it has been tried. */

import { readFileSync } from "node:fs";
import { release } from "node:os";
import { OutageError } from "../errors.ts";

/** TensorFlow has wheels for these. */
export function requirePlatform(): "x64" | "arm64" {
  const { platform, arch } = process;
  const hasWheel = platform === "linux" && (arch === "x64" || arch === "arm64");
  if (hasWheel && !usesMusl()) return arch;
  const machine = hasWheel ? "Linux with musl" : `${platform}-${arch}`;
  throw new OutageError(
    `Cohort's engine runs on Linux with glibc, on x86-64 or arm64, and this machine is ${machine}. Run it in a Debian or Ubuntu container, or on Windows under WSL 2.`,
  );
}

export function warnIfUntried(build: "cpu" | "gpu"): void {
  const untried = [
    process.arch === "arm64" && "on arm64",
    /microsoft/i.test(release()) && "under WSL",
    build === "gpu" && "on a GPU",
  ].filter(Boolean);
  if (untried.length === 0) return;
  process.emitWarning(
    `Cohort has not been tried ${untried.join(" or ")}. After set-up, "cohort doctor" checks that the engine computes rightly here.`,
    "CohortWarning",
  );
}

function usesMusl(): boolean {
  return readFileSync("/proc/self/maps", "utf8").includes("/ld-musl-");
}
