/** The operator's lists of models and of Hub sets. With no list, any Hub id is on it. */

import { isAbsolute, resolve } from "node:path";
import { printable, show } from "../../data/values.ts";
import { HUB_ID, REVISION } from "../../model/locate.ts";
import type { OptionPath } from "../layers.ts";
import type { Problem } from "../problems.ts";
import { problem } from "./registry.ts";

type List = string[] | null | undefined;

const ANY = "*";
/** Of a Hub id or a revision, each of which becomes a file's name. */
const MAX_HUB_NAME = 200;

export function admitsName(list: List, name: string): boolean {
  return (list ?? [ANY]).some((entry) => matches(entry, name));
}

/** The list, for a message. */
export function admitted(list: List): string {
  const entries = (list ?? [ANY]).map((entry) =>
    entry === ANY ? "any Hub id" : entry,
  );
  return printable(entries.join(", "));
}

export function revisionProblems(
  revision: string | null | undefined,
  path: OptionPath,
): Problem[] {
  if (!revision || isHubName(revision, REVISION)) return [];
  const fault = `must be a branch, tag or commit, not ${show(revision)}.`;
  return [problem(path, fault)];
}

function matches(entry: string, name: string): boolean {
  if (isAbsolute(entry)) {
    // Not by resolving `name`, since `..` after a link leads elsewhere.
    return [entry, resolve(entry), `${resolve(entry)}/`].includes(name);
  }
  if (!isHubName(name, HUB_ID)) return false;
  const [wanted, given] = [entry.toLowerCase(), name.toLowerCase()];
  return /^(.+\/)?\*$/.test(wanted)
    ? given.startsWith(wanted.slice(0, -1))
    : given === wanted;
}

function isHubName(name: string, form: RegExp): boolean {
  return (
    name.length <= MAX_HUB_NAME && form.test(name) && /^[!-~]+$/.test(name)
  );
}
