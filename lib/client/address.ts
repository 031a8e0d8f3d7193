/** Where a client connects, and as whom. No message here quotes what may be secret. */

import type { Dispatcher } from "undici";
import { InputError } from "../errors.ts";
import { proxyAwareAgent } from "../proxy.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

let direct: Promise<Dispatcher> | undefined;
let outward: Promise<Dispatcher> | undefined;

/** Without a final slash or `/v1`. A gateway's path before those is kept. */
export function apiAddress(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new InputError(
      "The API's URL must begin with http:// or https://, as in http://127.0.0.1:8080.",
    );
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new InputError(
      "The API's URL must have no user, password, query or fragment. Give a token apart from it.",
    );
  }
  return url.origin + url.pathname.replace(/(\/v1)?\/*$/, "");
}

export function checkToken(text: string): string {
  const token = text.trim();
  if (/^[!-~]+$/.test(token)) return token;
  throw new InputError(
    "The token must be one word of ASCII letters, digits and punctuation.",
  );
}

/** No proxy stands between this machine and itself. */
export function dispatcherFor(url: URL): Promise<Dispatcher> {
  if (LOOPBACK.test(url.hostname)) {
    direct ??= import("undici").then(({ Agent }) => new Agent());
    return direct;
  }
  outward ??= proxyAwareAgent();
  return outward;
}
