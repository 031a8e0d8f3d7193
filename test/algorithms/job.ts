import { jobSchema } from "../../lib/job/schema.ts";

/** A whole job, with these options and the defaults of the rest. */
export function jobWith(options = {}) {
  return jobSchema.parse({
    model: "org/model",
    data: "rows.jsonl",
    ...options,
  });
}
