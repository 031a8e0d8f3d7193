/**
 * Imports a user's file with no build step: TypeScript or JavaScript, ESM or
 * CommonJS, whatever the nearest `package.json` says. It hooks the process's
 * module loading, so only a plug-in's own process may use it.
 */

import "tsx";
import Module, { createRequire, register } from "node:module";
import { extname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isMapping } from "../data/values.ts";
import { InputError, messageOf } from "../errors.ts";
import { AS_ESM, PACKAGE, PACKAGE_URL } from "./hooks.ts";

register(`./hooks${extname(import.meta.url)}`, import.meta.url);

// Node 20 has no public hook for `require`.
const loader = Module as unknown as {
  _resolveFilename(request: string, ...rest: unknown[]): string;
};
const resolveFilename = loader._resolveFilename;
loader._resolveFilename = (request, ...rest): string =>
  request === PACKAGE
    ? fileURLToPath(PACKAGE_URL)
    : resolveFilename.call(loader, request, ...rest);

/** The file's export of that name, which is undefined if it has none. */
export async function importPlugin(
  path: string,
  name = "default",
): Promise<unknown> {
  const exports = await importFile(path);
  // CommonJS puts what it exports one level further down.
  const inner = defaultOf(exports);
  if (name === "default") return defaultOf(inner);
  return Object(exports)[name] ?? Object(inner)[name];
}

async function importFile(path: string): Promise<unknown> {
  const url = pathToFileURL(path).href;
  try {
    return await import(url);
  } catch (error) {
    const message = messageOf(error);
    // The file is not in the format that its folder implies.
    if (/Top-level await/i.test(message)) return import(url + AS_ESM);
    if (/not defined in ES module scope/.test(message)) {
      return createRequire(url)(path);
    }
    const manifest = /^Error parsing: (.*package\.json)$/.exec(message)?.[1];
    if (!manifest) throw error;
    throw new InputError(
      `${manifest} must be JSON, saved as UTF-8 with no byte order mark.`,
    );
  }
}

function defaultOf(value: unknown): unknown {
  return isMapping(value) && "default" in value ? value.default : value;
}
