import assert from "node:assert";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { claimEpoch } from "../../../lib/runs/fence.ts";
import { readRecord } from "../../../lib/runs/record.ts";
import { RunWriter } from "../../../lib/runs/writer.ts";
import { FORMAT_1 } from "../../promises/format-1.ts";
import { readFiles } from "../cases.ts";
import { defineTarget } from "../target.ts";

const RUN = join(FORMAT_1, "run");
const NEWEST = "checkpoints/step-000002-2";
const whole = inOrder(readFiles(join(RUN, NEWEST)));
const record = readRecord(RUN);

/**
 * Any change to the newest checkpoint must be said, and the one before it taken.
 * No change to a log may cost a checkpoint, and nothing here may be refused.
 */
export default defineTarget({
  seeds: () => [readFiles(RUN)],
  only: new RegExp(`^(${NEWEST}/|(metrics|samples)\\.jsonl)`),
  words: ["\r\n", "..", " *", "  state.json\n"],
  quickCases: 40,
  run(folder) {
    const found = inOrder(readFiles(join(folder, NEWEST)));
    const { name, said } = resume(folder);
    if (isDeepStrictEqual(found, whole)) return assert.equal(name, NEWEST);
    assert.equal(name, "checkpoints/step-000001");
    assert.match(said[0], /step-000002-2 is damaged and was set aside/);
  },
});

function resume(folder) {
  const said = [];
  try {
    const run = new RunWriter(claimEpoch(folder), record);
    const saved = run.begin((message) => said.push(message));
    return { name: `checkpoints/${basename(saved.folder)}`, said };
  } catch (cause) {
    throw new Error(`It was refused: ${cause}`);
  }
}

/** The order of a list of checksums means nothing. */
function inOrder({ SHA256SUMS, ...files }) {
  const lines = SHA256SUMS.toString("latin1").split(/(?<=\n)/);
  return { ...files, lines: lines.sort() };
}
