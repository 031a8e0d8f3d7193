/** Errors to gRPC statuses and back, so that each keeps its kind on the way. */

import { status } from "@grpc/grpc-js";
import { CohortError, InputError, messageOf, OutageError } from "../errors.ts";
import { WithdrawnError } from "../transport/weights.ts";

/** The server is dead, frozen, stopping or cut off. It is worth asking again. */
export class UnreachableError extends OutageError {
  override name = "UnreachableError";
}

interface Status {
  code: number;
  details: string;
}

/** Details travel in a header, which is small and cannot hold half a character. */
const MAX_DETAILS = 2000;

/** `outage` is the code for an `OutageError` of no more particular kind. */
export function statusOf(error: unknown, outage: status): Status {
  const text = messageOf(error).slice(0, MAX_DETAILS);
  const details = Buffer.from(text).toString();
  if (error instanceof InputError) {
    return { code: status.INVALID_ARGUMENT, details };
  }
  if (error instanceof WithdrawnError) {
    return { code: status.FAILED_PRECONDITION, details };
  }
  if (error instanceof UnreachableError) {
    return { code: status.UNAVAILABLE, details };
  }
  const code = error instanceof OutageError ? outage : status.UNKNOWN;
  return { code, details };
}

/** `server` is for messages, such as "The grader at 10.0.0.7:7000". */
export function errorOf({ code, details }: Status, server: string): Error {
  switch (code) {
    case status.INVALID_ARGUMENT:
      return new InputError(details);
    case status.FAILED_PRECONDITION:
      return new WithdrawnError(details);
    case status.NOT_FOUND:
      return new OutageError(details);
    case status.UNKNOWN:
    case status.RESOURCE_EXHAUSTED:
      return new CohortError(details);
    case status.UNAUTHENTICATED:
    case status.UNIMPLEMENTED:
      return new OutageError(`${server} refused the call. ${details}`);
    default:
      return new UnreachableError(`${server} did not answer: ${details}`);
  }
}
