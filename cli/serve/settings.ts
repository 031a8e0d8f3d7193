/** From `cohort serve`'s flags to checked settings, before anything listens. */

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { InputError, messageOf } from "../../lib/errors.ts";
import type { GrpcSecurity } from "../../lib/grpc/security.ts";
import type { Registry } from "../../lib/job/admission.ts";
import { statOf } from "../../lib/job/layers.ts";
import { registeredServers } from "../../lib/servers/registry.ts";
import { isLoopback } from "../../lib/service/addresses.ts";
import { SERVICES, type Service } from "../../lib/transport/transport.ts";
import { type ServeFlags, variableOf } from "./command.ts";

const API_PORT = 8080;
const LOCAL_REDIS = "redis://127.0.0.1:6379";
const SHORTEST_TOKEN = 16;

export interface Settings extends Omit<ServeFlags, "redisUrl"> {
  services: readonly Service[];
  port: number;
  /** Null joins the services in memory, with no gRPC either. */
  redisUrl: string | null;
  leaseMs: number;
  registry: Registry;
  security: GrpcSecurity;
}

export function settingsOf(name: Service | "all", flags: ServeFlags): Settings {
  for (const [key, value] of Object.entries(flags)) {
    if (value !== "") continue;
    throw new InputError(`${flagOf(key as keyof ServeFlags)} cannot be empty.`);
  }
  const services = name === "all" ? SERVICES : [name];
  const settings = {
    ...flags,
    services,
    port: flags.port ?? (services.includes("api") ? API_PORT : 0),
    redisUrl: flags.redisUrl ?? (name === "all" ? null : LOCAL_REDIS),
    leaseMs: Math.ceil(1000 * flags.leaseSeconds),
    registry: {
      dataFolder: resolve(flags.dataDir),
      pluginsFolder: folderOf(flags, "pluginsDir"),
      filesFolder: folderOf(flags, "filesDir"),
      models: flags.models?.split(",").map(modelEntry) ?? null,
      hubSets: hubSetsOf(flags.hubSets),
      servers: registeredServers(flags.serversFile),
    },
    security: securityOf(flags, services),
  };
  requireTokens(settings);
  return settings;
}

function hubSetsOf(list: string | undefined): string[] | null {
  if (list === undefined) return null;
  return list === "none" ? [] : list.split(",").map((entry) => entry.trim());
}

/** A folder is made absolute, which is how a job must name it. */
function modelEntry(text: string): string {
  const entry = text.trim();
  return entry.startsWith(".") ? resolve(entry) : entry;
}

function requireTokens(settings: Settings): void {
  const { host, services, redisUrl, tokensFile, security } = settings;
  if (isLoopback(host)) return;
  const refuse = (key: keyof ServeFlags): never => {
    throw new InputError(
      `Others can reach ${host}, so listening there needs ${flagOf(key)}. Set it, or leave --host out.`,
    );
  };
  if (services.includes("api") && !tokensFile) refuse("tokensFile");
  const usesGrpc = redisUrl && services.some((service) => service !== "api");
  if (usesGrpc && !security.token) refuse("grpcToken");
}

function securityOf(
  flags: ServeFlags,
  services: readonly Service[],
): GrpcSecurity {
  // A secret that came from a file often ends in a newline.
  const token = flags.grpcToken?.trim() ?? null;
  if (
    token !== null &&
    !(/^[!-~]+$/.test(token) && token.length >= SHORTEST_TOKEN)
  ) {
    throw new InputError(
      `${flagOf("grpcToken")} must be ${SHORTEST_TOKEN} or more ASCII characters, with no space. \`openssl rand -hex 32\` makes one.`,
    );
  }
  const cert = fileOf(flags, "grpcTlsCert");
  const key = fileOf(flags, "grpcTlsKey");
  const ca = fileOf(flags, "grpcTlsCa");
  if (!(cert || key || ca)) return { token, tls: null };
  const serves = services.includes("learner") || services.includes("grader");
  if (serves && !(cert && key)) {
    throw new InputError(
      `With TLS, a learner or a grader needs both ${flagOf("grpcTlsCert")} and ${flagOf("grpcTlsKey")}.`,
    );
  }
  return { token, tls: { cert, key, ca } };
}

function folderOf(
  flags: ServeFlags,
  key: "pluginsDir" | "filesDir",
): string | null {
  const path = flags[key];
  if (path === undefined) return null;
  if (statOf(path) === "folder") return resolve(path);
  throw new InputError(`${flagOf(key)}: ${path} is not a folder.`);
}

function fileOf(
  flags: ServeFlags,
  key: "grpcTlsCert" | "grpcTlsKey" | "grpcTlsCa",
): Buffer | null {
  const path = flags[key];
  if (path === undefined) return null;
  if (path.includes("-----BEGIN")) {
    throw new InputError(`${flagOf(key)} takes a file's name, not its text.`);
  }
  try {
    return readFileSync(path);
  } catch (error) {
    throw new InputError(`${flagOf(key)} cannot be read: ${messageOf(error)}`);
  }
}

/** As "--data-dir (COHORT_DATA_DIR)". */
export function flagOf(key: keyof ServeFlags): string {
  return `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()} (${variableOf(key)})`;
}
