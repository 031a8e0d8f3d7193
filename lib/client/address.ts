/** Where a client connects, and as whom. No message here quotes what may be secret. */

import type { Dispatcher } from "undici";
import { InputError } from "../errors.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

let direct: Dispatcher | undefined;
let proxied: Dispatcher | undefined;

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

/** `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` hold, but not for this machine. */
export async function dispatcherFor(url: URL): Promise<Dispatcher> {
  // Loaded late, so that those who only train do not wait for it.
  const { Agent, EnvHttpProxyAgent } = await import("undici");
  const hasProxy = Object.keys(process.env).some((name) =>
    /^https?_proxy$/i.test(name),
  );
  if (hasProxy && !LOOPBACK.test(url.hostname)) {
    proxied ??= new EnvHttpProxyAgent();
    return proxied;
  }
  direct ??= new Agent();
  return direct;
}
