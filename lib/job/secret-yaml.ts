/** Reads an operator's YAML or JSON file. No error quotes it: it may hold secrets. */

import { type Document, LineCounter, parseDocument } from "yaml";
import { readTextFile } from "../data/lines.ts";
import { InputError } from "../errors.ts";
import { firstProblem, plainCause } from "./yaml.ts";

const MAX_BYTES = 2 ** 20;

/** `layout` follows an error. With the failsafe `schema`, every value is text. */
export function readSecretYaml(
  file: string,
  schema: "core" | "failsafe",
  layout: string,
): { document: Document; placeAt(offset: number): string } {
  const lineCounter = new LineCounter();
  const placeAt = (offset: number): string =>
    `${file}, line ${lineCounter.linePos(offset).line}`;
  const text = readTextFile(file, MAX_BYTES);
  let document: Document;
  try {
    document = parseDocument(text, {
      schema,
      stringKeys: true,
      merge: true,
      logLevel: "error",
      // Each would copy its line, and one long line can have thousands.
      prettyErrors: false,
      lineCounter,
    });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new InputError(`${file} nests too deeply. ${layout}`);
  }
  const problem = firstProblem(document);
  if (!problem) return { document, placeAt };
  // The parser's own message may quote the file.
  const cause = plainCause(problem, text) ?? "check its quotes and brackets";
  throw new InputError(
    `${placeAt(problem.pos[0])}: this is not valid YAML or JSON (${cause}). ${layout}`,
  );
}
