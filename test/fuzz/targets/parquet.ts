import { join } from "node:path";
import { readFileRows } from "../../../lib/data/formats/file.ts";
import { packageRoot } from "../../../lib/package.ts";
import { readFiles } from "../cases.ts";
import { defineTarget } from "../target.ts";

export default defineTarget({
  seeds: () =>
    Object.entries(readFiles(join(packageRoot, "test/data/fixtures")))
      .filter(([name]) => name.endsWith(".parquet"))
      .map(([, bytes]) => ({ "a.parquet": bytes })),
  // A change of length only moves every offset, which the first read finds.
  mutate(bytes, dice) {
    const huge = [0xfe, 0xff, 0xff, 0xff, 0x07].slice(dice.below(3));
    const patch = dice.pick([[dice.below(256)], [0], huge]);
    bytes.set(patch, dice.below(bytes.length - patch.length));
    return bytes;
  },
  quickCases: 100,
  async run(folder) {
    const file = { name: "a.parquet", knownColumns: new Set<string>() };
    for await (const row of readFileRows(join(folder, file.name), file)) {
      JSON.stringify(row);
    }
  },
});
