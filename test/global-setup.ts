/** Builds the runtime up front, so that no test's time limit pays for it. */

import { supportedKernels } from "../lib/setup/processor.ts";
import { ensureRuntime } from "../lib/setup/runtime.ts";

export default async function setup() {
  let shown = "";
  for (const kernels of supportedKernels()) {
    await ensureRuntime({
      kernels,
      onProgress({ task }) {
        if (task !== shown) console.error(task);
        shown = task;
      },
    });
  }
}
