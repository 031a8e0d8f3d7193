/** The search's `environment.options`. */

import { z } from "zod";
import type { Need } from "../../lib/environments/recipe.ts";
import {
  count,
  expandType,
  orShort,
  text,
} from "../../lib/job/sections/forms.ts";
import { server } from "../../lib/job/sections/servers.ts";

const teacher = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("server"), server, model: text }),
  z.strictObject({ type: z.literal("local"), model: text }),
  z.strictObject({ type: z.literal("test") }),
]);

export const searchOptions = z.strictObject({
  teachers: z.array(orShort(expandType, teacher)).min(1).max(8),
  /** These three are for the teachers' completions. */
  temperature: z.number().min(0).max(2).default(0.7),
  topP: z.number().positive().max(1).default(1),
  maxTokens: count.max(16_384).default(1024),
  /** For a server's answer, with its retries. Node's fetch waits no longer. */
  requestSeconds: z.number().positive().max(300).default(300),
  /** A stop is forced after so many continues. */
  maxContinues: count.max(1000).default(64),
  /** How many of the best leaves are completed. */
  leaves: count.max(16).default(3),
  /** The deadline of one program. */
  timeoutSeconds: z.number().positive().max(60).default(5),
});

export type SearchOptions = z.output<typeof searchOptions>;

export function searchNeeds({ teachers }: SearchOptions): Need[] {
  return teachers.flatMap((teacher, index): Need[] => {
    if (teacher.type === "test") return [];
    return teacher.type === "local"
      ? [{ path: ["teachers", index, "model"], model: teacher.model }]
      : [{ path: ["teachers", index, "server"], server: teacher.server }];
  });
}
