/**
 * Who is calling, and whether they may, decided before any body is read. A route
 * needs a token unless it says that it is open, and any method but GET and HEAD
 * needs the write role.
 */

import rateLimit, { normalizeIP } from "@fastify/rate-limit";
import type { FastifyRequest } from "fastify";
import type { Api } from "./context.ts";
import type { Limits } from "./limits.ts";
import { Refusal } from "./refusals.ts";
import type { Bearer, Tokens } from "./tokens.ts";

type Limiter = ReturnType<Api["createRateLimit"]>;

const ANYONE: Bearer = { id: "anyone", team: "default", role: "write" };
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;
const MAX_REMEMBERED = 10_000;

export async function guardAccess(
  app: Api,
  tokens: Tokens | null,
  limits: Limits,
): Promise<void> {
  await app.register(rateLimit, { global: false, timeWindow: 60_000 });
  const keys = new WeakMap<FastifyRequest, string>();
  const requests = app.createRateLimit({
    max: limits.requestsPerMinute,
    keyGenerator: (request) => keys.get(request) ?? addressOf(request),
  });
  const logIn = tokens && logins(app, tokens, limits);

  app.decorateRequest("team", "");
  app.decorateRequest("role", "read");
  app.addHook("onRequest", async (request) => {
    if (!logIn) refuseForeign(request);
    const { open } = request.routeOptions.config;
    if (open === "probe") return;
    if (open === "page") return spend(requests, request, "requests");
    const caller = logIn ? await logIn(request) : ANYONE;
    request.team = caller.team;
    request.role = caller.role;
    keys.set(request, caller.id);
    await spend(requests, request, "requests");
    const reads = request.is404 || ["GET", "HEAD"].includes(request.method);
    if (!reads && caller.role !== "write") {
      throw new Refusal("read-only", "This needs a token with the write role.");
    }
  });
}

/**
 * An address that has failed too often learns nothing from further guesses, as a
 * right one is refused too. Tokens that it has used before go on working, so one
 * broken client does not lock out all the others behind a proxy.
 */
function logins(
  app: Api,
  tokens: Tokens,
  { failedLoginsPerMinute: max }: Limits,
): (request: FastifyRequest) => Promise<Bearer> {
  const failures = app.createRateLimit({ max, keyGenerator: addressOf });
  const seen = new Set<string>();
  return async (request) => {
    const token = tokenOf(request);
    const caller = token === undefined ? null : tokens.find(token);
    if (!caller) {
      await spend(failures, request, "failed logins");
      throw new Refusal(
        "unauthorized",
        token === undefined
          ? 'Send a token, as the header "Authorization: Bearer TOKEN".'
          : "The token is not one that the operator has given out.",
        { headers: { "www-authenticate": 'Bearer realm="cohort"' } },
      );
    }
    const login = `${addressOf(request)} ${caller.id}`;
    if (!seen.has(login)) {
      await spend(failures, request, "failed logins", { increment: false });
      if (seen.size >= MAX_REMEMBERED) seen.clear();
      seen.add(login);
    }
    return caller;
  };
}

/**
 * A link cannot send a header, and a token in a URL is kept in histories and logs.
 * So the page sets a cookie for one download's path, for some seconds. No other
 * route reads it, and so nothing can be changed in a user's name.
 */
function tokenOf({
  headers,
  routeOptions,
}: FastifyRequest): string | undefined {
  const { authorization, cookie = "" } = headers;
  if (authorization !== undefined || !routeOptions.config.download) {
    return /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
  }
  const encoded = /(?:^|; *)cohort-token=([^;]+)/.exec(cookie)?.[1];
  return encoded && Buffer.from(encoded, "base64").toString();
}

async function spend(
  limiter: Limiter,
  request: FastifyRequest,
  what: string,
  options?: Parameters<Limiter>[1],
): Promise<void> {
  const use = await limiter(request, options);
  if (use.isAllowed || !use.isExceeded) return;
  throw new Refusal(
    "rate-limited",
    `The limit is ${use.max} ${what} a minute. Try again in ${use.ttlInSeconds} s.`,
    { headers: { "retry-after": use.ttlInSeconds } },
  );
}

/** Empty once the connection has closed. */
function addressOf(request: FastifyRequest): string {
  return normalizeIP(request.socket.remoteAddress ?? "");
}

/** A web page may send to loopback, but cannot choose its Host or Origin. */
function refuseForeign({
  headers: { host = "", origin },
}: FastifyRequest): void {
  if (!LOOPBACK.test(host)) {
    throw new Refusal(
      "foreign-origin",
      "This API has no tokens, so it answers only as localhost, 127.0.0.1 or [::1]. To reach it by another name, give it a tokens file.",
    );
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new Refusal(
      "foreign-origin",
      "This API has no tokens, so it does not answer other sites' pages.",
    );
  }
}
