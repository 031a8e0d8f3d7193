/**
 * The servers that jobs may call: endpoints, judges, teachers and pools. A job holds
 * a name, or a URL and a variable's name. The key is read where the call is made.
 */

import type { Dispatcher } from "undici";
import { printable, show } from "../data/values.ts";
import { InputError } from "../errors.ts";
import type { ServerReference } from "../job/sections/servers.ts";
import { shortened } from "../text.ts";
import { readServersFile, type ServersFile } from "./file.ts";
import { keyOf } from "./key.ts";

export interface Servers extends ServersFile {
  /** Whether a job may give a URL of its own, as it may outside a cluster. */
  anyUrl: boolean;
}

export interface Server {
  /** For messages. It is the name of a registered server, and not its URL. */
  label: string;
  url: string;
  /** Sent as a bearer token. */
  key: string | null;
  /** Makes the connections, for a server that is not on the network. */
  dispatcher?: Dispatcher;
}

export const NO_SERVERS: Servers = {
  registered: new Map(),
  pools: new Map(),
  anyUrl: false,
};

/** A cluster's: only what is in the operator's file. */
export function registeredServers(file: string | undefined): Servers {
  return file ? { ...readServersFile(file), anyUrl: false } : NO_SERVERS;
}

/** A user's own: any URL, and the names in COHORT_SERVERS_FILE. */
export function localServers(): Servers {
  const file = process.env.COHORT_SERVERS_FILE;
  return { ...registeredServers(file), anyUrl: true };
}

/** Why a job may not call this server, as the rest of a sentence. */
export function refusalOf(
  { name }: ServerReference,
  { registered, anyUrl }: Servers,
): string | null {
  if (name === undefined ? anyUrl : registered.has(name)) return null;
  const names = [...registered.keys()].join(", ") || "none";
  const known = `COHORT_SERVERS_FILE (it has ${names})`;
  return name === undefined
    ? `is a URL, but a submitted job may only name a server of the operator's ${known}.`
    : `is ${show(name)}, which is not in ${known}.`;
}

/** Throws an `InputError` if it is not admitted, or if its key is missing. */
export function locateServer(
  reference: ServerReference,
  servers: Servers,
): Server {
  const refusal = refusalOf(reference, servers);
  if (refusal) throw new InputError(`The server ${refusal}`);
  const { name, url = "", keyVariable } = reference;
  const entry = servers.registered.get(name ?? "") ?? { url, keyVariable };
  const label = name === undefined ? url : show(name);
  return { label, url: entry.url, key: keyOf(entry, `the server ${label}`) };
}

/** A server may quote the key in its answer, and a library the URL in an error. */
export function withoutSecrets(text: string, server: Server): string {
  const { label, url, key } = server;
  const keyless = key ? text.replaceAll(key, "[key]") : text;
  return label === url ? keyless : keyless.replaceAll(new URL(url).host, label);
}

/** A server's words for a message. Secrets go before the cut, which could halve one. */
export function quoted(text: string, server: Server): string {
  const line = withoutSecrets(text, server).replace(/\s+/g, " ").trim();
  return printable(shortened(line, 400));
}

/** The variables that no plug-in's process should be given. */
export function keyVariables({ registered, pools }: Servers): string[] {
  return [...registered.values(), ...pools.values()].flatMap((entry) =>
    "keyVariable" in entry ? (entry.keyVariable ?? []) : [],
  );
}
