import { join } from "node:path";
import { readArchitecture } from "../../../lib/model/config.ts";
import { peftBaseModel, readPeftAdapter } from "../../../lib/model/peft.ts";
import { packageRoot } from "../../../lib/package.ts";
import { readFiles } from "../cases.ts";
import { defineTarget } from "../target.ts";

const FIXTURES = join(packageRoot, "test/fixtures");
const architecture = readArchitecture(join(FIXTURES, "models/qwen3"));

export default defineTarget({
  seeds: () => [readFiles(join(FIXTURES, "oracle/qwen3/adapter"))],
  run(folder) {
    readPeftAdapter(folder, architecture);
    peftBaseModel(folder);
  },
});
