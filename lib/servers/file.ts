/**
 * The servers file: a YAML or JSON mapping from names to servers. No error quotes
 * it, since a key may have been typed in any place.
 */

import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { decodeText, unreadable } from "../data/lines.ts";
import { isMapping } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { serverUrl, variableName } from "../job/sections/servers.ts";

const entrySchema = z
  .strictObject({
    url: serverUrl,
    keyVariable: variableName.optional(),
    keyFile: z.string().min(1).optional(),
  })
  .refine(
    ({ keyVariable, keyFile }) => !(keyVariable && keyFile),
    "give keyVariable or keyFile, not both.",
  );

export type ServerEntry = z.output<typeof entrySchema>;

const LAYOUT =
  'Each entry is like "judge: { url: https://host/v1, keyVariable: JUDGE_KEY }", with keyFile or no key as the alternatives.';

export function readServersFile(file: string): Map<string, ServerEntry> {
  const servers = new Map<string, ServerEntry>();
  for (const [index, [name, value]] of entriesIn(file).entries()) {
    const place = `${file}, entry ${index + 1}`;
    if (!/^[\w.-]{1,64}$/.test(name)) {
      throw new InputError(
        `${place}: a name is up to 64 letters, digits, dots, dashes or underscores.`,
      );
    }
    const given = typeof value === "string" ? { url: value } : value;
    const { data, error } = entrySchema.safeParse(given);
    if (!data) {
      const issue = error.issues.find(({ code }) => code === "custom");
      const fault = issue && [...issue.path, issue.message].join(" ");
      throw new InputError(`${place}: ${fault ?? LAYOUT}`);
    }
    const keyFile = data.keyFile && resolve(dirname(file), data.keyFile);
    servers.set(name, { ...data, keyFile });
  }
  return servers;
}

function entriesIn(file: string): [string, unknown][] {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw unreadable(file, error);
  }
  const lineCounter = new LineCounter();
  const document = parseDocument(decodeText(bytes, file), {
    merge: true,
    logLevel: "error",
    lineCounter,
  });
  const [problem] = document.errors;
  if (problem) {
    const { line } = lineCounter.linePos(problem.pos[0]);
    throw new InputError(
      `${file}, line ${line}: this is not valid YAML or JSON. ${LAYOUT}`,
    );
  }
  try {
    const value: unknown = document.toJS() ?? {};
    if (isMapping(value)) return Object.entries(value);
  } catch {
    // An alias that leads nowhere, which the parser's message would quote.
  }
  throw new InputError(`${file} must map names to servers. ${LAYOUT}`);
}
