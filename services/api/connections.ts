/** The life of requests: how each is logged and ended, and how the API closes. */

import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyReply, FastifyRequest } from "fastify";
import { JOB_ID } from "../../lib/store/job-store.ts";
import type { Api } from "./context.ts";
import { Refusal } from "./refusals.ts";

/** How long requests in hand may go on once the API closes. */
const CLOSE_GRACE_MS = 2000;
/** How long a refused body is still taken in, so that its sender reads the answer. */
const LINGER_MS = 5000;

/** Returns a signal that aborts when `app.close()` begins. */
export function followConnections(app: Api): AbortSignal {
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  let inHand = 0;

  app.addHook("onRequest", async (request, reply) => {
    const { id } = request.params as { id?: string };
    if (id && JOB_ID.test(id)) request.log = request.log.child({ job: id });
    reply.header("x-content-type-options", "nosniff");
    reply.header("cache-control", "no-store");
    inHand++;
    reply.raw.once("close", () => {
      inHand--;
      logRequest(request, reply);
      linger(request);
    });
    if (closing.signal.aborted && request.routeOptions.url !== "/healthz") {
      throw new Refusal("unavailable", "This API is shutting down.", {
        headers: { connection: "close" },
      });
    }
  });

  app.addHook("preClose", async () => {
    closing.abort();
    const deadline = Date.now() + CLOSE_GRACE_MS;
    while (inHand > 0 && Date.now() < deadline) await sleep(20);
  });
  return closing.signal;
}

/** By its route, never its URL, in which a client may have put a token. */
function logRequest(request: FastifyRequest, reply: FastifyReply): void {
  const { method, team, routeOptions } = request;
  const status = reply.statusCode;
  const routine = status < 400 && ["GET", "HEAD"].includes(method);
  const fields = {
    method,
    route: routeOptions.url ?? null,
    status,
    team: team || undefined,
    address: request.socket.remoteAddress,
    milliseconds: Math.round(reply.elapsedTime),
  };
  const outcome = reply.raw.writableFinished ? "Answered" : "Cut off";
  request.log[routine ? "debug" : "info"](fields, outcome);
}

function linger({ raw }: FastifyRequest): void {
  if (raw.complete || raw.destroyed) return;
  raw.resume();
  setTimeout(() => raw.complete || raw.destroy(), LINGER_MS).unref();
}
