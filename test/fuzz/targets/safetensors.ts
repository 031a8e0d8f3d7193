import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openSafetensors } from "../../../lib/model/safetensors.ts";
import { packageRoot } from "../../../lib/package.ts";
import { defineTarget } from "../target.ts";

const FILES = [
  "models/llama-nf4/model.safetensors",
  "oracle/qwen3/adapter/adapter_model.safetensors",
];

export default defineTarget({
  seeds: () =>
    FILES.map((path) => ({
      "a.safetensors": readFileSync(join(packageRoot, "test/fixtures", path)),
    })),
  run(folder) {
    const file = openSafetensors(join(folder, "a.safetensors"));
    try {
      for (const name of file.names) file.readBytes(name);
    } finally {
      file.close();
    }
  },
});
