/**
 * The tokens file: a YAML or JSON list, each entry with `team`, `role` and either
 * `token` or its `sha256`. Only hashes are kept. No error quotes the file, since a
 * token may have been typed in any place.
 */

import { createHash } from "node:crypto";
import { isNode, isSeq } from "yaml";
import { isMapping } from "../../lib/data/values.ts";
import { InputError } from "../../lib/errors.ts";
import { readSecretYaml } from "../../lib/job/secret-yaml.ts";
import { TEAM } from "../../lib/store/datasets.ts";

export interface Bearer {
  /** Tells one token from the others, and is no secret. */
  id: string;
  team: string;
  role: "read" | "write";
}

export interface Tokens {
  /** Null if the token is unknown. */
  find(token: string): Bearer | null;
}

const MIN_LENGTH = 16;
const KEYS = ["team", "role", "token", "sha256"];
const LAYOUT =
  'The file is a list of entries such as "- { team: research, role: write, token: TOKEN }".';

export function readTokens(file: string): Tokens {
  const callers = new Map<string, Bearer>();
  for (const [index, { place, value }] of readEntries(file).entries()) {
    const { hash, ...grant } = checked(value, place);
    if (callers.has(hash)) {
      throw new InputError(
        `${place}: an earlier entry has the same token. Give each its own.`,
      );
    }
    callers.set(hash, { id: `token-${index + 1}`, ...grant });
  }
  return {
    // The time that a look-up takes tells of the hash, and so nothing of a token.
    find: (token) =>
      token.length < MIN_LENGTH ? null : (callers.get(sha256(token)) ?? null),
  };
}

function readEntries(file: string): { place: string; value: unknown }[] {
  // Every value is text, so that a token of digits keeps them all.
  const { document, placeAt } = readSecretYaml(file, "failsafe", LAYOUT);
  const { contents } = document;
  const list = isSeq(contents) ? contents : document.get("tokens");
  if (!isSeq(list) || list.items.length === 0) {
    throw new InputError(`${file} lists no tokens. ${LAYOUT}`);
  }
  return list.items.map((item) => {
    if (!isNode(item)) return { place: file, value: item };
    const place = placeAt(item.range?.[0] ?? 0);
    try {
      return { place, value: item.toJS(document) };
    } catch {
      throw new InputError(
        `${place}: an alias cannot be resolved. Put quotes around a token that starts with *.`,
      );
    }
  });
}

function checked(
  entry: unknown,
  place: string,
): Omit<Bearer, "id"> & { hash: string } {
  const fault = (cause: string): InputError =>
    new InputError(`${place}: ${cause}`);
  if (!isMapping(entry)) throw fault(`this is not an entry. ${LAYOUT}`);
  if (Object.keys(entry).some((key) => !KEYS.includes(key))) {
    throw fault(`an entry's only keys are ${KEYS.join(", ")}.`);
  }
  const { team, role, token, sha256: hash } = entry;
  if (typeof team !== "string" || !TEAM.test(team)) {
    throw fault(
      'team must be 1 to 64 letters, digits, ".", "_" or "-", and start with a letter or digit.',
    );
  }
  if (role !== "read" && role !== "write") {
    throw fault("role must be read or write.");
  }
  if ((token === undefined) === (hash === undefined)) {
    throw fault("give exactly one of token and sha256.");
  }
  if (hash !== undefined) {
    if (typeof hash !== "string" || !/^[0-9a-f]{64}$/i.test(hash)) {
      throw fault(
        "sha256 must be 64 hexadecimal digits, as `printf %s TOKEN | sha256sum` prints.",
      );
    }
    return { team, role, hash: hash.toLowerCase() };
  }
  if (typeof token !== "string" || !/^[!-~]*$/.test(token)) {
    throw fault("token must be ASCII text with no space in it.");
  }
  if (token.length < MIN_LENGTH) {
    throw fault(
      `token must have at least ${MIN_LENGTH} characters. \`openssl rand -hex 32\` makes one.`,
    );
  }
  return { team, role, hash: sha256(token) };
}

function sha256(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}
