import { jobSchema } from "../../lib/job/schema.ts";

export const JOB = jobSchema.parse({ model: "some/model", data: "rows.jsonl" });
