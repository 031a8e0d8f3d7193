/**
 * The API's errors. Each is `application/problem+json` (RFC 9457) with a `code`
 * from this table. A code never changes its meaning or status; wording may.
 */

import { z } from "zod";

export const PROBLEMS = {
  "invalid-request": {
    status: 400,
    title: "The URL, a parameter or a header is not valid",
  },
  "malformed-body": {
    status: 400,
    title: "The body is empty, cut short or cannot be read",
  },
  unauthorized: { status: 401, title: "The token is missing or unknown" },
  "read-only": { status: 403, title: "The token, or this API, may only read" },
  "foreign-origin": {
    status: 403,
    title: "Without tokens, only this machine is served",
  },
  "chat-disabled": { status: 403, title: "This API runs no models" },
  "not-found": { status: 404, title: "There is no such route or file" },
  "job-not-found": { status: 404, title: "The team has no such job" },
  "dataset-not-found": { status: 404, title: "The team has no such dataset" },
  "method-not-allowed": {
    status: 405,
    title: "The route does not take this method",
  },
  "request-timeout": { status: 408, title: "The request came too slowly" },
  "wrong-state": { status: 409, title: "The job's state does not allow this" },
  "dataset-in-use": {
    status: 409,
    title: "An unfinished job needs the dataset",
  },
  "idempotency-key-reused": {
    status: 409,
    title: "The key was used for another job",
  },
  "cursor-expired": {
    status: 409,
    title: "The log was wound back to before the cursor",
  },
  "body-too-large": { status: 413, title: "The body is over its limit" },
  "unsupported-media-type": {
    status: 415,
    title: "The route does not take this kind of body",
  },
  "range-not-satisfiable": {
    status: 416,
    title: "The range is outside the file",
  },
  "invalid-job": { status: 422, title: "The job is not accepted" },
  "rate-limited": { status: 429, title: "There were too many requests" },
  "too-many-streams": {
    status: 429,
    title: "The team has too many event streams open",
  },
  "too-many-chats": {
    status: 429,
    title: "The team, or the API, has too many chats at once",
  },
  "headers-too-large": {
    status: 431,
    title: "The URL and headers are over their limit",
  },
  "job-damaged": { status: 500, title: "The job's files cannot be read" },
  internal: { status: 500, title: "The API has a fault" },
  unavailable: {
    status: 503,
    title: "Something that the API needs is away or full",
  },
} as const satisfies Record<string, { status: number; title: string }>;

export type ProblemCode = keyof typeof PROBLEMS;

export const PROBLEM_TYPE = "application/problem+json";

const faultSchema = z.object({
  path: z
    .string()
    .describe(
      "The option, parameter or header, such as `rewards.0.path`. Empty for the whole body.",
    ),
  message: z.string(),
  line: z.int().optional().describe("Of a job's body, from 1."),
});

export const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  // Not an enum, so that a client can read the codes of a later server.
  code: z.string().describe("Stable. Each route lists its own, by status."),
  detail: z.string().describe("What was wrong and what to do, for people."),
  errors: z.array(faultSchema).describe("The fields at fault, if any are."),
});

export type Fault = z.output<typeof faultSchema>;
export type Problem = z.output<typeof problemSchema>;

export function problemOf(
  code: ProblemCode,
  detail: string,
  errors: Fault[] = [],
): Problem {
  const { status, title } = PROBLEMS[code];
  const type = `urn:cohort:problem:${code}`;
  return { type, title, status, code, detail, errors };
}
