import { join } from "node:path";
import { expect, test } from "vitest";
import { SNAPSHOTS, SURFACES } from "./surfaces.ts";

// An addition passes. `npm run pin` then records it.
test.for(Object.keys(SURFACES))("nothing in %s has broken", async (name) => {
  expect(await SURFACES[name].breaks(join(SNAPSHOTS, name))).toEqual([]);
});
