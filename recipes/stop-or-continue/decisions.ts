/**
 * Rows for a warm-up: states of the search, each answered once with Yes and once
 * with No. They teach the form of a decision, and nothing about when to stop.
 */

import { z } from "zod";
import type { Columns, RowGenerator } from "../../lib/data/define.ts";
import { drawsFor } from "../draws.ts";
import { chat } from "../rows.ts";
import { stateText } from "./tree.ts";

const LONGEST = 12;

const options = z.strictObject({
  states: z.int().min(1).max(100_000).default(32),
});

export const decisions: RowGenerator<z.output<typeof options>> = {
  options,
  *rows({ seed, split, options: { states } }): Iterable<Columns> {
    const draws = drawsFor(seed, "decisions", split);
    for (let made = 0; made < states; made++) {
      const length = draws.integer(1, LONGEST);
      const state = { length, agree: true, value: 1, nodes: length + 1 };
      for (const reply of [" Yes", " No"]) {
        yield { messages: chat(null, stateText(state), reply) };
      }
    }
  },
};
