/** A model's folder, read as the engine reads it. */

import { join } from "node:path";
import { weightList } from "../../../lib/model/architecture.ts";
import { isStoredNf4, readNf4 } from "../../../lib/model/bitsandbytes.ts";
import { readArchitecture } from "../../../lib/model/config.ts";
import { toFloat32 } from "../../../lib/model/floats.ts";
import { locateModel } from "../../../lib/model/locate.ts";
import { openWeights } from "../../../lib/model/weights.ts";
import { packageRoot } from "../../../lib/package.ts";
import { readFiles } from "../cases.ts";
import { defineTarget } from "../target.ts";

export default defineTarget({
  seeds: () =>
    ["llama", "llama-nf4", "qwen2", "qwen3"].map((name) =>
      readFiles(join(packageRoot, "test/fixtures/models", name)),
    ),
  only: /^config\.json$|safetensors/,
  quickCases: 100,
  async run(folder) {
    await locateModel(folder);
    const entries = weightList(readArchitecture(folder));
    const weights = openWeights(folder);
    try {
      for (const { name, shape } of entries) {
        if (isStoredNf4(weights, name)) readNf4(weights, name, shape);
        else toFloat32(weights.read(name, shape));
      }
    } finally {
      weights.close();
    }
  },
});
