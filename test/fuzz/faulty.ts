/** A parser with each kind of fault that the fuzzer must find. Its file picks one. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../lib/errors.ts";
import { defineTarget } from "./target.ts";

const FAULTS = {
  throws: () => JSON.parse("null").key,
  wraps() {
    throw new InputError("a.txt: Cannot read properties of null");
  },
  loops() {
    for (;;);
  },
  grows() {
    for (const held = []; ; ) held.push(Buffer.alloc(1e7, 1));
  },
  exits: () => process.exit(7),
};

export default defineTarget({
  seeds: () => [{ "a.txt": "valid" }],
  mutate: () => process.env.FAULT,
  run(folder) {
    const text = readFileSync(join(folder, "a.txt"), "utf8");
    if (text === process.env.FAULT) FAULTS[text]();
    if (text !== "valid") throw new InputError("a.txt is not valid.");
  },
});
