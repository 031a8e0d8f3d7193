/** Turns every error, ours, Fastify's or the HTTP parser's, into a problem. */

import { STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import type { z } from "zod";
import { openAiError } from "../../lib/api/chat.ts";
import {
  type Fault,
  PROBLEM_TYPE,
  type Problem,
  type ProblemCode,
  problemOf,
} from "../../lib/api/problems.ts";
import { printable } from "../../lib/data/values.ts";
import { OutageError } from "../../lib/errors.ts";
import { MAX_JOB_BYTES } from "../../lib/job/file.ts";

const RETRY_SECONDS = 2;

/** Thrown to answer with a problem. */
export class Refusal extends Error {
  override name = "Refusal";
  readonly problem: Problem;
  readonly headers: Record<string, string | number>;

  constructor(
    code: ProblemCode,
    detail: string,
    more: {
      errors?: Fault[];
      headers?: Refusal["headers"];
      cause?: unknown;
    } = {},
  ) {
    super(detail, { cause: more.cause });
    this.problem = problemOf(code, detail, more.errors);
    this.headers = more.headers ?? {};
  }
}

/** For one parameter or header. */
export function invalid(path: string, message: string): Refusal {
  return new Refusal("invalid-request", message, {
    errors: [{ path, message }],
  });
}

/** It names parameters but quotes no value, since one may be a token. */
export function invalidParameters({ issues }: z.ZodError): Refusal {
  const errors = issues.flatMap((issue) => {
    if (issue.code !== "unrecognized_keys") {
      const path = issue.path.join(".");
      return [{ path, message: `${path}: ${issue.message}.` }];
    }
    return issue.keys.slice(0, 10).map((key) => {
      const path = printable(key.slice(0, 100));
      return { path, message: `${path} is not a parameter of this route.` };
    });
  });
  const detail = errors.map(({ message }) => message).join("\n");
  return new Refusal("invalid-request", detail, { errors });
}

export function sendProblem(
  error: unknown,
  request: FastifyRequest,
  reply: FastifyReply,
  withoutPaths: (text: string) => string,
): void {
  const { problem, headers, cause } = asRefusal(error, withoutPaths);
  if (problem.status >= 500 && cause !== undefined) {
    request.log.error({ err: cause, code: problem.code }, "A request failed");
  }
  // The body's headers go, and so does a close that would cut the answer off.
  for (const name of ["connection", "content-disposition", "content-length"]) {
    reply.removeHeader(name);
    reply.raw.removeHeader(name);
  }
  if ([429, 503].includes(problem.status)) {
    reply.header("retry-after", RETRY_SECONDS);
  }
  const [type, body] = request.routeOptions.config?.openAi
    ? ["application/json", openAiError(problem)]
    : [PROBLEM_TYPE, problem];
  reply
    .code(problem.status)
    .headers({ ...headers, "content-type": type })
    .send(Buffer.from(`${JSON.stringify(body)}\n`));
}

export function asRefusal(
  error: unknown,
  withoutPaths: (text: string) => string,
): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof OutageError) {
    const detail = withoutPaths(error.message);
    return new Refusal("unavailable", detail, { cause: error });
  }
  const { code, statusCode } = error as Partial<FastifyError>;
  if (code === "FST_ERR_CTP_BODY_TOO_LARGE") {
    return new Refusal(
      "body-too-large",
      `The body is over the limit of ${MAX_JOB_BYTES / 1024} KiB. Rows go in an upload, by POST /v1/datasets.`,
    );
  }
  if (code === "FST_ERR_CTP_INVALID_MEDIA_TYPE") {
    const detail =
      "Content-Type must be a media type, such as application/json.";
    return new Refusal("unsupported-media-type", detail);
  }
  if (code === "FST_ERR_BAD_URL") {
    return new Refusal("invalid-request", "The URL has a broken % escape.");
  }
  if (code === "ECONNRESET" || code === "FST_ERR_CTP_INVALID_CONTENT_LENGTH") {
    return new Refusal("malformed-body", "The body was cut short.");
  }
  if (statusCode !== undefined && statusCode < 500) {
    return new Refusal("invalid-request", "The request is not valid.");
  }
  const detail = "The API could not answer. Its log has the cause.";
  return new Refusal("internal", detail, { cause: error });
}

/** For what Node refuses before there is a request. */
export function refuseConnection(
  { code }: { code: string },
  socket: Socket,
): void {
  const problem =
    code === "HPE_HEADER_OVERFLOW"
      ? problemOf("headers-too-large", "The URL and headers are over 16 KiB.")
      : code === "ERR_HTTP_REQUEST_TIMEOUT"
        ? problemOf("request-timeout", "The request did not arrive in time.")
        : problemOf("invalid-request", "This is not valid HTTP/1.1.");
  const body = `${JSON.stringify(problem)}\n`;
  const head = [
    `HTTP/1.1 ${problem.status} ${STATUS_CODES[problem.status]}`,
    `Content-Type: ${PROBLEM_TYPE}`,
    `Content-Length: ${Buffer.byteLength(body)}`,
    "Connection: close",
  ];
  if (socket.writable) socket.write(`${head.join("\r\n")}\r\n\r\n${body}`);
  socket.destroy();
}
