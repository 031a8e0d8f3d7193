/**
 * Reads a Redis URL. No error quotes any part of it: a password that was not
 * percent-encoded can end up in any of them.
 */

import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { type ConnectionOptions, createSecureContext } from "node:tls";
import type { RedisOptions } from "ioredis";
import { InputError, messageOf } from "../../errors.ts";

export interface RedisAddress {
  /** For messages, as in `Redis at 10.0.0.5:6379`. */
  name: string;
  database: number;
  options: RedisOptions;
  secrets: string[];
}

interface Endpoint {
  host: string;
  port: number;
}

const SHAPE =
  /^redis(?<secure>s)?(?<sentinel>\+sentinel)?:\/\/(?:(?<login>[^/?#]*)@)?(?<hosts>[^/?#@]*)(?<path>\/[^?#@]*)?(?:\?(?<query>[^#@]*))?$/i;
const ENDPOINT =
  /^(?:\[(?<ipv6>[\w:.]+)\]|(?<name>[\w.-]+))(?::(?<port>\d+))?$/;
const TLS_PARAMETERS = ["ca", "cert", "key", "servername"];
const SENTINEL_PARAMETERS = ["sentinel-username", "sentinel-password"];

export function parseRedisUrl(url: string): RedisAddress {
  const text = url.trim();
  if (!/^rediss?(\+sentinel)?:\/\//i.test(text)) {
    refuse(
      "it must start with redis://, rediss://, redis+sentinel:// or rediss+sentinel://",
    );
  }
  const {
    secure,
    sentinel,
    login,
    hosts = "",
    path = "",
    query = "",
  } = SHAPE.exec(text)?.groups ??
  refuse(
    "it has a stray @ or #. In a password, write / ? # @ and % as %2F %3F %23 %40 and %25",
  );
  const parameters = readQuery(query, [
    ...(secure ? TLS_PARAMETERS : []),
    ...(sentinel ? SENTINEL_PARAMETERS : []),
  ]);
  const segments = path.split("/").filter(Boolean).map(decode);
  const master = sentinel ? segments.shift() : undefined;
  if (sentinel && !master) {
    refuse("the master's name must follow the sentinels, as in HOST:PORT/NAME");
  }
  const database = segments.join("/") || "0";
  if (!/^\d{1,9}$/.test(database)) refuse("the database must be a number");

  const endpoints = hosts
    .split(",")
    .map((host) => readEndpoint(host, sentinel ? 26379 : 6379));
  const tls = secure ? readTls(parameters) : undefined;
  const options: RedisOptions = { ...readLogin(login), tls };
  if (sentinel) {
    options.name = master;
    options.sentinels = endpoints;
    options.sentinelUsername = parameters.get("sentinel-username");
    options.sentinelPassword = parameters.get("sentinel-password");
    options.sentinelTLS = tls;
    options.enableTLSForSentinelMode = Boolean(tls);
  } else {
    if (endpoints.length > 1) refuse("only a Sentinel URL names several hosts");
    Object.assign(options, endpoints[0]);
    // Node sends no server name unless told, and hosted servers route by it.
    if (tls && !isIP(options.host ?? "")) tls.servername ??= options.host;
  }
  return {
    name: sentinel ? `Redis "${master}" (via ${hosts})` : `Redis at ${hosts}`,
    database: Number(database),
    options,
    secrets: [options.password, options.sentinelPassword].flatMap(
      (secret) => secret || [],
    ),
  };
}

function readLogin(login = ""): Pick<RedisOptions, "username" | "password"> {
  if (!login) return {};
  const colon = login.indexOf(":");
  if (colon < 0) refuse("write the login as :PASSWORD@ or USER:PASSWORD@");
  return {
    username: decode(login.slice(0, colon)),
    password: decode(login.slice(colon + 1)),
  };
}

function readEndpoint(text: string, usualPort: number): Endpoint {
  const { ipv6, name, port: digits } = ENDPOINT.exec(text)?.groups ?? {};
  const host = ipv6 ?? name;
  const port = Number(digits ?? usualPort);
  if (!host || port < 1 || port > 65535) {
    refuse(
      "write a server as HOST, HOST:PORT or [IPV6]:PORT, with a port to 65535",
    );
  }
  return { host, port };
}

function readQuery(query: string, known: string[]): Map<string, string> {
  const parameters = new Map<string, string>();
  // Not URLSearchParams, which would read a password's + as a space.
  for (const pair of query.split("&").filter(Boolean)) {
    const [name = "", ...value] = pair.split("=");
    if (!known.includes(name)) {
      refuse(
        `it has an unknown parameter. A rediss URL takes ${TLS_PARAMETERS.join(", ")}, and a Sentinel URL takes ${SENTINEL_PARAMETERS.join(", ")}`,
      );
    }
    parameters.set(name, decode(value.join("=")));
  }
  return parameters;
}

function readTls(parameters: Map<string, string>): ConnectionOptions {
  if (parameters.has("cert") !== parameters.has("key")) {
    refuse("give cert and key together");
  }
  const [ca, cert, key] = ["ca", "cert", "key"].map((name) => {
    const file = parameters.get(name);
    return file === undefined ? undefined : readPem(name, file);
  });
  try {
    createSecureContext({ ca, cert, key });
  } catch (error) {
    refuse(`its cert and key cannot be used (${messageOf(error)})`);
  }
  return { ca, cert, key, servername: parameters.get("servername") };
}

function readPem(parameter: string, file: string): string {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    refuse(`the file that ${parameter}= names cannot be read (${code})`);
  }
  if (!text.includes("-----BEGIN ")) {
    refuse(`the file that ${parameter}= names is not in PEM form`);
  }
  return text.replace(/^\uFEFF/, "");
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    refuse("it has a % that starts no escape. Write a % itself as %25");
  }
}

function refuse(why: string): never {
  throw new InputError(`The Redis URL cannot be used: ${why}.`);
}
