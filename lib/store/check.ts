/**
 * Tries, in a scratch folder of the run store, each promise of a file system that
 * jobs, leases and fences rest on. Mounted buckets and SMB shares break several,
 * and would lose a run only when a learner dies.
 */

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { join, resolve } from "node:path";
import { InputError, isSystemError } from "../errors.ts";
import { flush, hasCode, PARTIAL, remove } from "../runs/durable.ts";

/** Gives a path in a folder of the trial's own, which has `file` and `folder/file`. */
type At = (name: string) => string;

/** Each gives false, or throws, if the file system cannot do what it is named. */
const TRIALS: Record<string, (at: At) => boolean> = {
  "flush files and folders": (at) => {
    flush(at("file"));
    flush(at("folder"));
    return true;
  },
  "append to a file": (at) => {
    fs.appendFileSync(at("file"), "b");
    return fs.readFileSync(at("file"), "utf8") === "ab";
  },
  "create a file exclusively": (at) =>
    refuses(() => fs.writeFileSync(at("file"), "", { flag: "wx" }), "EEXIST"),
  "make hard links": (at) => {
    const link = (): void => fs.linkSync(at("file"), at("link"));
    link();
    return refuses(link, "EEXIST");
  },
  "rename a folder, but never onto one that holds files": (at) => {
    fs.renameSync(at("folder"), at("moved"));
    fs.mkdirSync(at("folder"));
    const replace = (): void => fs.renameSync(at("folder"), at("moved"));
    return refuses(replace, "ENOTEMPTY", "EEXIST");
  },
  "refuse a write to a folder that was removed": (at) => {
    remove(at("folder"));
    const write = (): void => fs.writeFileSync(at("folder/file"), "");
    return refuses(write, "ENOENT", "ESTALE");
  },
  "set a file's time": (at) => {
    const before = fs.statSync(at("file")).mtimeMs;
    const later = new Date(before + 60_000);
    fs.utimesSync(at("file"), later, later);
    return fs.statSync(at("file")).mtimeMs > before;
  },
};

/**
 * Throws an `InputError` that says what the store lacks. A full one gives false
 * instead: it takes a running API to delete jobs from it.
 */
export function checkStore(dataFolder: string): boolean {
  const store = resolve(dataFolder);
  const scratch = join(store, "jobs", randomUUID() + PARTIAL);
  const user = process.getuid?.();
  let fault = "cannot be written to";
  let advice = `Give it to user ${user}, or name another folder with --data-dir.`;
  let cause = "";
  try {
    for (const folder of [store, join(store, "jobs")]) {
      fs.mkdirSync(folder, { recursive: true });
      fs.accessSync(folder, fs.constants.W_OK);
    }
    fs.mkdirSync(scratch);
    advice = "Use a local disk or NFS, not a mounted bucket or an SMB share.";
    const sound = Object.entries(TRIALS).every(([ability, trial], index) => {
      fault = `is on a file system that does not ${ability}`;
      return trial(prepared(join(scratch, String(index))));
    });
    if (sound) return true;
  } catch (error) {
    if (!isSystemError(error)) throw error;
    if (hasCode(error, "ENOSPC", "EDQUOT")) return false;
    cause = ` (${error.code})`;
  } finally {
    if (fs.existsSync(scratch)) remove(scratch);
  }
  throw new InputError(`The run store, ${store}, ${fault}${cause}. ${advice}`);
}

function prepared(folder: string): At {
  const at: At = (name) => join(folder, name);
  fs.mkdirSync(at("folder"), { recursive: true });
  for (const name of ["file", "folder/file"]) fs.writeFileSync(at(name), "a");
  return at;
}

function refuses(action: () => void, ...codes: string[]): boolean {
  try {
    action();
    return false;
  } catch (error) {
    if (hasCode(error, ...codes)) return true;
    throw error;
  }
}
