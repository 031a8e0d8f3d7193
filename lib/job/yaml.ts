/** Parses a job's YAML within limits, and words its faults plainly. */

import {
  CST,
  type Document,
  type ErrorCode,
  Lexer,
  type LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from "yaml";
import { nestsDeeperThan, printable } from "../data/values.ts";
import { InputError, messageOf } from "../errors.ts";

const MAX_NESTING = 16;
const MAX_ALIASES = 100;
/** Several times what a job can need. Parsing takes time by the square of the keys. */
const MAX_PARTS = 5000;
const TOO_DEEP = `the job nests deeper than the limit of ${MAX_NESTING} levels`;
export const ROWS_APART = "Rows go in a file of their own, named by data.train";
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
