/** Reads a job file, YAML or JSON, into a layer that knows each option's line. */

import { dirname, resolve } from "node:path";
import {
  CST,
  type Document,
  type ErrorCode,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from "yaml";
import { readTextFile } from "../data/lines.ts";
import { isMapping, nestsDeeperThan, printable, show } from "../data/values.ts";
import { InputError, messageOf } from "../errors.ts";
import type { Layer, OptionPath } from "./layers.ts";
import { listOptions } from "./options.ts";

export const MAX_JOB_BYTES = 256 * 1024;
const MAX_NESTING = 16;
const MAX_ALIASES = 100;
/** Several times what a job can need. Parsing takes time by the square of the keys. */
const MAX_PARTS = 5000;
const TOO_DEEP = `the job nests deeper than the limit of ${MAX_NESTING} levels`;
const ROWS_APART = "Rows go in a file of their own, named by data.train";
const BACKSLASH =
  "within double quotes, a backslash starts an escape. Use single quotes, or write each backslash twice";

const PLAINER: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "YAML does not allow tabs in indentation. Use spaces",
  DUPLICATE_KEY: "this option is given twice. Keep one",
  MULTIPLE_DOCS:
    "a second YAML document starts here, but a file holds only one",
  BLOCK_AS_IMPLICIT_KEY:
    'check the indentation, and put quotes around text that has ": " in it',
  MULTILINE_IMPLICIT_KEY:
    'expected "option: value", with a plain space after the colon, or a comment that starts with #',
  BAD_DQ_ESCAPE: BACKSLASH,
  RESOURCE_EXHAUSTION: TOO_DEEP,
};

export function fileLayer(path: string): Layer {
  const layer = textLayer(
    readTextFile(path, MAX_JOB_BYTES, ` ${ROWS_APART}.`),
    path,
  );
  return { ...layer, folder: dirname(resolve(path)) };
}

/** `path` stands for the text in messages. */
export function textLayer(text: string, path: string): Layer {
  const lines = new LineCounter();
  const placeAt = (offset: number): string =>
    `${path}, line ${lines.linePos(offset).line || 1}`;
  const { document, value } = parseYaml(text, placeAt, lines);
  if (!isMapping(value)) {
    const found = value === null ? "the file is empty" : `found ${show(value)}`;
    throw new InputError(
      `${path}: a job is a mapping of options such as "model: NAME", but ${found}.`,
    );
  }
  const placeOf = (option: OptionPath): string => {
    const offset = offsetOf(document.contents, option);
    return offset === undefined ? path : placeAt(offset);
  };
  const system = document.getIn(["data", "system"], true);
  if (isScalar(system) && system.type === "PLAIN") {
    if (system.comment?.startsWith("###")) {
      throw new InputError(
        `${placeOf(["data", "system"])}: YAML takes the "####" in data.system for the start of a comment. Put quotes around the message.`,
      );
    }
  }
  const options = Object.entries(value).filter(
    ([key]) => !isEmptySection(document, key),
  );
  return { options: Object.fromEntries(options), folder: null, placeOf };
}

/** Always by YAML 1.2's rules, in which `3e-4` is a number and `no` is text. */
export function parseYaml(
  text: string,
  placeAt: (offset: number) => string,
  lineCounter?: LineCounter,
): { document: Document; value: unknown } {
  const refusal = (offset: number, cause: string): InputError =>
    new InputError(`${placeAt(offset)}: ${printable(cause.slice(0, 200))}.`);
  try {
    const excess = excessIn(text);
    if (excess) throw refusal(0, excess);
    const document = parseDocument(text, {
      schema: "core",
      merge: true,
      stringKeys: true,
      resolveKnownTags: false,
      prettyErrors: false,
      lineCounter,
    });
    const problem = firstProblem(document);
    if (problem) {
      throw refusal(
        problem.pos[0],
        plainCause(problem, text) ?? problem.message,
      );
    }
    visit(document, {
      Scalar(_, { type, range }): void {
        if (type !== "QUOTE_DOUBLE" || !range) return;
        const source = text.slice(range[0], range[1]);
        if (hasUnmeantEscape(source)) throw refusal(range[0], BACKSLASH);
      },
    });
    const value = document.toJS({ maxAliasCount: MAX_ALIASES });
    checkNesting(value, placeAt(0));
    return { document, value };
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (error instanceof RangeError) throw refusal(0, TOO_DEEP);
    const cause = messageOf(error).replace(
      /^Excessive alias count.*/,
      `aliases expand past the limit of ${MAX_ALIASES}`,
    );
    throw refusal(0, cause);
  }
}

/** A tab upsets the lines before it too, so it is named first. */
export function firstProblem(document: Document): YAMLError | undefined {
  const problems = [...document.errors, ...document.warnings];
  return problems.find(({ code }) => code === "TAB_AS_INDENT") ?? problems[0];
}

/** In words that never quote the text, if there are any for this problem. */
export function plainCause(
  { code, pos }: YAMLError,
  text: string,
): string | undefined {
  const rest = text.slice(pos[0]);
  if (rest.startsWith("```")) return "remove the ``` lines of Markdown";
  if (rest.startsWith("//")) return "a comment starts with #, not //";
  const afterTab = code === "UNEXPECTED_TOKEN" && text[pos[0] - 1] === "\t";
  return PLAINER[afterTab ? "TAB_AS_INDENT" : code];
}

/** LaTeX's \boxed, \frac and \text, and a pattern's \b, begin with valid escapes. */
function hasUnmeantEscape(source: string): boolean {
  return /\\(b|[aefrv][a-z]|text[a-z]*\{|times\b)/.test(
    source.replaceAll("\\\\", ""),
  );
}

/** Why the text is too much to parse, found in one quick pass. */
function excessIn(text: string): string | null {
  let parts = 0;
  let depth = 0;
  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token) ?? "";
    if (/^flow-(map|seq)-start$/.test(type) && ++depth > MAX_NESTING) {
      return TOO_DEEP;
    }
    if (/^flow-(map|seq)-end$/.test(type)) depth--;
    if (!/^(space|newline|comment|scalar)$/.test(type) && ++parts > MAX_PARTS) {
      return `the job has more than the limit of ${MAX_PARTS} keys, values and punctuation marks. ${ROWS_APART}`;
    }
  }
  return null;
}

export function checkNesting(value: unknown, place: string): void {
  if (nestsDeeperThan(MAX_NESTING, value)) {
    throw new InputError(`${place}: ${TOO_DEEP}.`);
  }
}

function offsetOf(node: unknown, path: OptionPath): number | undefined {
  const [key, ...rest] = path;
  if (isSeq(node) && typeof key === "number") {
    const item = node.items[key];
    return offsetOf(item, rest) ?? (isNode(item) ? item.range?.[0] : undefined);
  }
  if (!isMap(node)) return undefined;
  // One reward may be written without a list around it.
  if (key === 0) return offsetOf(node, rest);
  for (const pair of node.items) {
    if (isScalar(pair.key) && pair.key.value === key) {
      return offsetOf(pair.value, rest) ?? pair.key.range?.[0];
    }
  }
  return undefined;
}

/** A heading whose options are all commented out. */
function isEmptySection(document: Document, key: string): boolean {
  const node = document.get(key, true);
  return (
    isScalar(node) &&
    node.value === null &&
    node.source === "" &&
    listOptions().some(({ path }) => path.startsWith(`${key}.`))
  );
}
