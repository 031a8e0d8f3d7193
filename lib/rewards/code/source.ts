/** Makes a whole program of a reply, which may be prose, a function or its body. */

import type { WholeProgram } from "../../sandbox/program.ts";
import { afterThinking, fencedBlocks, lastTag } from "../answers.ts";
import type { RewardInput } from "../define.ts";

type Language = WholeProgram["language"];

const FENCES: Record<Language, RegExp> = {
  python: /^(?:python3?|py)$/,
  javascript: /^(?:javascript|[cm]?js|node)$/,
};
const DEFINES = "^(?:export )?(?:async )?(?:def|class|function|const|let|var) ";
const FIRST_CODE =
  /^(?:import |from \S+ import |def |class |function |const |@|\/[*/])/m;
const FUTURE = /^from __future__ import .*\n/gm;

export function sourceOf(
  { reply, prompt, row }: RewardInput,
  language: Language,
): string {
  const name = /^[\w$]+$/.exec(String(row.entry_point ?? ""))?.[0];
  const definition = new RegExp(
    name ? `${DEFINES}${name.replaceAll("$", "\\$")}(?![\\w$])` : DEFINES,
    "m",
  );
  const answer = afterThinking(reply);
  const code = codeIn(lastTag(answer) ?? answer, language, definition);
  const asked = typeof row.prompt === "string" ? row.prompt : prompt;
  const given = codeIn(asked, language, definition);
  const stub = given.slice(Math.max(0, given.search(FIRST_CODE)));
  const start = name ? stub.search(definition) : -1;
  if (start < 0 || code.trim() === "") return code;

  // The prompt's imports and helpers stand, whichever the reply gives.
  const python = language === "python";
  const whole = definition.test(code)
    ? stub.slice(0, start) + code
    : `${stub.trimEnd()}\n${python ? indented(code) : code}`;
  return (whole.match(FUTURE) ?? []).join("") + whole.replace(FUTURE, "");
}

/** The last block that defines what is asked for. One after it only shows its use. */
function codeIn(text: string, language: Language, definition: RegExp): string {
  const blocks = fencedBlocks(text);
  const named = blocks.filter((block) => FENCES[language].test(block.language));
  const plain = blocks.filter((block) => block.language === "");
  const codes = (named.length > 0 ? named : plain).map(({ code }) => code);
  const best = codes.findLast((code) => definition.test(code)) ?? codes.at(-1);
  // A reply that goes on from the prompt's open fence has only the closing one.
  const closesOnly = text.split("```").length === 2 && named.length === 0;
  const before = text.split("```", 1)[0] ?? "";
  const continues = closesOnly && (/^\n*[ \t]/.test(before) || !best?.trim());
  return continues ? before : (best ?? before);
}

/** A body may have lost its first line's indent, or have been written with none. */
function indented(body: string): string {
  const [first = "", ...rest] = body.split("\n").filter((line) => line.trim());
  if (/^\s/.test(first)) return body;
  const opens = first.trimEnd().endsWith(":");
  const othersAre =
    rest.every((line) => /^\s/.test(line)) &&
    (!opens || /^ {5}/.test(rest[0] ?? ""));
  return othersAre ? `    ${body.trimStart()}` : body.replace(/^/gm, "    ");
}
