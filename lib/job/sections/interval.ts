/** How often something is done, in any of the units that a run is measured in. */

import { z } from "zod";
import { count, orShort } from "./forms.ts";

const units = z
  .strictObject({
    steps: count.describe("After every so many steps."),
    updates: count.describe("After every so many updates."),
    prompts: count.describe("After every so many prompts."),
    passes: z.number().positive().describe("After every so many passes."),
  })
  .partial();

/** A bare number counts steps. */
function expandInterval(value: unknown): unknown {
  return typeof value === "number" ? { steps: value } : value;
}

export const interval = orShort<typeof units, number>(expandInterval, units);

export type Interval = z.output<typeof units>;
