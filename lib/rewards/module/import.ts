/**
 * Imports a user's file with no build step: TypeScript or JavaScript, ESM or
 * CommonJS, whatever the nearest `package.json` says. It hooks the process's
 * module loading, so only `host.ts` may use it.
 */

import "tsx";
import Module, { createRequire, register } from "node:module";
import { extname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isMapping } from "../../data/values.ts";
import { CohortError, messageOf } from "../../errors.ts";
import type { Reward } from "../define.ts";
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

export async function importReward(path: string): Promise<Reward> {
  const exports = await importFile(path);
  // CommonJS puts a compiled `export default` one level further down.
  const outer = defaultOf(exports);
  const reward = defaultOf(outer);
  if (isReward(reward)) return reward;
  throw new CohortError(
    "its default export must be a function, or an object with a `group` function: export default ({ reply, gold }) => reply === gold",
  );
}

async function importFile(path: string): Promise<unknown> {
  const url = pathToFileURL(path).href;
  try {
    return await import(url);
  } catch (error) {
    // The file is not in the format that its folder implies.
    const message = messageOf(error);
    if (/Top-level await/i.test(message)) return import(url + AS_ESM);
    if (/not defined in ES module scope/.test(message)) {
      return createRequire(url)(path);
    }
    throw error;
  }
}

function defaultOf(value: unknown): unknown {
  return isMapping(value) && "default" in value ? value.default : value;
}

function isReward(value: unknown): value is Reward {
  return typeof (isMapping(value) ? value.group : value) === "function";
}
