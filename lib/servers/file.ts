/**
 * The servers file: a YAML or JSON mapping from names to servers and pools. No
 * error quotes it, since a key may have been typed in any place.
 */

import { dirname, resolve } from "node:path";
import { z } from "zod";
import { at } from "../arrays.ts";
import { isMapping, showAll } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { readSecretYaml } from "../job/secret-yaml.ts";
import { serverUrl } from "../job/sections/servers.ts";
import { POOL_LAYOUT, type PoolEntry, poolEntry } from "../pools/entry.ts";
import { keySettings, oneKeySource } from "./key.ts";

const entrySchema = z
  .strictObject({
    url: serverUrl,
    ...keySettings,
  })
  .check(oneKeySource);

type ServerEntry = z.output<typeof entrySchema>;

const LAYOUT =
  'Each entry is like "judge: { url: https://host/v1, keyVariable: JUDGE_KEY }", with keyFile or no key as the alternatives.';

export interface ServersFile {
  /** Endpoints, judges and teachers. */
  registered: ReadonlyMap<string, ServerEntry>;
  /** The entries that have a `type`. */
  pools: ReadonlyMap<string, PoolEntry>;
}

export function readServersFile(file: string): ServersFile {
  const registered = new Map<string, ServerEntry>();
  const pools = new Map<string, PoolEntry>();
  for (const [index, [name, value]] of entriesIn(file).entries()) {
    const place = `${file}, entry ${index + 1}`;
    if (!/^[\w.-]{1,64}$/.test(name)) {
      throw new InputError(
        `${place}: a name is up to 64 letters, digits, dots, dashes or underscores.`,
      );
    }
    if (isMapping(value) && ("type" in value || "servers" in value)) {
      pools.set(name, withPaths(poolIn(value, place), file));
    } else {
      registered.set(name, withPaths(serverIn(value, place), file));
    }
  }
  return { registered, pools };
}

function serverIn(value: unknown, place: string): ServerEntry {
  const given = typeof value === "string" ? { url: value } : value;
  const { data, error } = entrySchema.safeParse(given);
  if (data) return data;
  const issue = error.issues.find(({ code }) => code === "custom");
  const fault = issue && [...issue.path, issue.message].join(" ");
  throw new InputError(`${place}: ${fault ?? LAYOUT}`);
}

function poolIn(value: unknown, place: string): PoolEntry {
  const { data, error } = poolEntry.safeParse(value);
  if (data) return data;
  const issue = at(error.issues, 0);
  const { code, path, message } = issue;
  const key = path.join(".");
  const types = "options" in issue ? issue.options : undefined;
  const faults: Partial<Record<typeof code, string>> = {
    custom: `${key} ${message}`.trim(),
    invalid_union: types && `${key} must be ${showAll(types, " or ")}.`,
    unrecognized_keys: `it has a setting that its type of pool does not take. ${POOL_LAYOUT}`,
  };
  throw new InputError(
    `${place}: ${faults[code] ?? `${key}: ${message}. ${POOL_LAYOUT}`}`,
  );
}

/** A relative path starts from the file. */
function withPaths<Entry extends object>(entry: Entry, file: string): Entry {
  const paths = Object.entries(entry)
    .filter(([key, value]) =>
      key === "program"
        ? value.includes("/")
        : key === "keyFile" || key === "folder",
    )
    .map(([key, path]) => [key, resolve(dirname(file), path)]);
  return { ...entry, ...Object.fromEntries(paths) };
}

function entriesIn(file: string): [string, unknown][] {
  const { document } = readSecretYaml(file, "core", LAYOUT);
  try {
    const value: unknown = document.toJS() ?? {};
    if (isMapping(value)) return Object.entries(value);
  } catch {
    // An alias that leads nowhere, which the parser's message would quote.
  }
  throw new InputError(`${file} must map names to servers. ${LAYOUT}`);
}
