/** Async functions and generators as gRPC handlers, with a signal for each call. */

import { once, setMaxListeners } from "node:events";
import type {
  handleServerStreamingCall,
  handleUnaryCall,
  status,
} from "@grpc/grpc-js";
import { CohortError } from "../errors.ts";
import { statusOf } from "./status.ts";

/** Made once: every call ends as "cancelled", and a new reason takes a stack trace. */
const OVER = new CohortError("The call is over.");

export function unary<Request, Response>(
  outage: status,
  answer: (request: Request, signal: AbortSignal) => Promise<Response>,
): handleUnaryCall<Request, Response> {
  return (call, respond) => {
    const over = new AbortController();
    call.once("cancelled", () => over.abort(OVER));
    answer(call.request, over.signal).then(
      (response) => respond(null, response),
      (error) => respond(statusOf(error, outage)),
    );
  };
}

/**
 * The next message is asked for only when the last has been taken. The signal
 * aborts when the caller has gone or its deadline has passed.
 */
export function streaming<Request, Response>(
  outage: status,
  answer: (request: Request, signal: AbortSignal) => AsyncIterable<Response>,
): handleServerStreamingCall<Request, Response> {
  return async (call) => {
    const over = new AbortController();
    const { signal } = over;
    setMaxListeners(0, signal);
    call.once("cancelled", () => over.abort(OVER));
    try {
      for await (const response of answer(call.request, signal)) {
        if (signal.aborted) return;
        if (!call.write(response)) await once(call, "drain", { signal });
      }
      call.end();
    } catch (error) {
      if (!signal.aborted) call.emit("error", statusOf(error, outage));
    }
  };
}
