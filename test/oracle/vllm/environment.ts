/**
 * A Python that can import vLLM, made in the cache on first use. It borrows PyTorch
 * and transformers from the oracle's own, and leaves out vLLM's gigabytes of CUDA.
 */

import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runProcess } from "../../../bench/process.ts";
import { packageRoot } from "../../../lib/package.ts";
import { cacheFolder } from "../../../lib/setup/cache.ts";
import { withLock } from "../../../lib/setup/lock.ts";

export const VLLM_VERSION = "0.35.0";
export const FOLDER = join(packageRoot, "test", "oracle", "vllm");

const REQUIREMENTS = join(FOLDER, "requirements.txt");
/** Installed without what they depend on. */
const BARE = [`vllm==${VLLM_VERSION}`, "xgrammar==0.2.9"];

async function packagesOf(python: string): Promise<string> {
  const script = "import sysconfig; print(sysconfig.get_path('purelib'))";
  return (await runProcess(python, ["-c", script])).stdout.trim();
}

export async function ensureVllm(lender: string): Promise<string> {
  const borrowed = await packagesOf(lender);
  const recipe = [borrowed, ...BARE, readFileSync(REQUIREMENTS, "utf8")].join(
    "\n",
  );
  const hash = createHash("sha256").update(recipe).digest("hex");
  const folder = join(cacheFolder(), "python", `vllm-${hash.slice(0, 12)}`);
  const program = join(folder, "bin", "python");
  const marker = join(folder, "installed");
  await withLock(`${folder}.lock`, async () => {
    if (existsSync(marker)) return;
    console.error(`Installing vLLM ${VLLM_VERSION} in ${folder}`);
    await runProcess(lender, ["-m", "venv", "--clear", folder]);
    writeFileSync(join(await packagesOf(program), "borrowed.pth"), borrowed);
    const install = ["-m", "pip", "install", "--no-compile"];
    await runProcess(program, [...install, "-r", REQUIREMENTS]);
    // Its source archive would start a build that takes hours.
    await runProcess(program, [
      ...install,
      "--no-deps",
      "--only-binary=:all:",
      ...BARE,
    ]);
    writeFileSync(marker, recipe);
  });
  return program;
}
