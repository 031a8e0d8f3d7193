/** Rewrites the many spellings of an answer into plain LaTeX, and splits it. */

import { plainSigns } from "../numerals.ts";

const SYMBOLS: Record<string, string> = {
  "×": "\\cdot ",
  "·": "\\cdot ",
  "÷": "/",
  "±": "\\pm ",
  "≤": "\\le ",
  "≥": "\\ge ",
  "≈": "\\approx ",
  "∞": "\\infty ",
  "∪": "\\cup ",
  "∈": "\\in ",
  "∅": "\\{\\}",
  "²": "^2",
  "³": "^3",
  "√": "\\sqrt",
  "°": "^\\circ",
  π: "\\pi ",
  θ: "\\theta ",
};

const NAMES = "sqrt|pi|(?:arc)?(?:sin|cos|tan)|cot|sec|csc|ln|log|exp";
const TYPEFACE = /\\(?:text(?:bf|it|rm|normal)?|mbox|math(?:rm|bf|it))\s*\{/g;

const REWRITES: [RegExp, string][] = [
  [/\\\\(?:\[\w+\])?/g, " ; "],
  [/,\\!\s*|\{,\}|\\,(?=\d{3}(?!\d))/g, ""],
  [
    /\\?\$|\\[()[\]!]|\\(?:left|right|[bB]igg?[lr]?|displaystyle)(?![a-z])/g,
    "",
  ],
  [/\\[,;: ]|\\q?quad|~/g, " "],
  [/(?<=[\w)])\*\*(?=[\d(-])/g, "^"],
  [/\*\*/g, ""],
  [/\*|\\times/g, "\\cdot "],
  [/\\[dtc](?=frac|binom)/g, "\\"],
  [/\\([lg]e)q(?:slant)?/g, "\\$1 "],
  [/<=/g, "\\le "],
  [/>=/g, "\\ge "],
  [/\\lt(?![a-z])/g, "<"],
  [/\\gt(?![a-z])/g, ">"],
  [/\\langle/g, "("],
  [/\\rangle/g, ")"],
  [/\\(?:emptyset|varnothing)/g, "\\{\\}"],
  [/\\mathbb ?\{?R\}?/g, "(-\\infty,\\infty)"],
  [/(?<!\\)\binf(?:inity|ty)?\b/gi, "\\infty"],
  [/\^ ?\{ ?\\circ ?\}|\\degree/g, "^\\circ"],
  [/\p{Sc}|\\boxed(?= )/gu, ""],
  [/\\(sin|cos|tan)\^\{-1\}/g, "\\arc$1"],
  [/\\math(?:bf|it) ?\{([a-zA-Z])\}/g, " $1"],
  [TYPEFACE, "\\text{"],
  [/\\text\{\s*(and|or|,)\s*\}/g, " $1 "],
  [/\\text\{([eixyz]|[^a-zA-Z{}]*|\d[^{}]*)\}/g, " $1"],
  [new RegExp(`(?<![\\\\a-z{])(${NAMES})(?![a-z])`, "g"), "\\$1"],
  [/(\\sqrt|\^) ?\(((?:[^()]|\([^()]*\))*)\)/g, "$1{$2}"],
  [/(\\sqrt|\^) ?(-?\d+(?:\.\d+)?)/g, "$1{$2}"],
  [/\\frac ?(\d|\{[^{}]*\}) ?(\d)/g, "\\frac$1{$2}"],
  [/\\frac ?(\d)/g, "\\frac{$1}"],
  [/\s+/g, " "],
  [/(?<=(?<![\d.])\d{1,3}(?: \d{3})*) (?=\d{3}(?![\d/]))/g, ""],
];

export function plainLatex(text: string): string {
  const ascii = plainSigns(text).replace(
    /[^ -~]/g,
    (one) => SYMBOLS[one] ?? one,
  );
  const rewritten = REWRITES.reduce(
    (latex, [pattern, plain]) => latex.replace(pattern, plain),
    ascii,
  );
  return rewritten.trim().replace(/ ?\.$/, "");
}

/** Words that change what a number says, and so are not its unit. */
const QUALIFIER =
  /\b(?:hundred|thousand|[mb]illion|dozen|half|third|quarter|squared|cubed|plus|minus|times|over|not|wrong|or|more|less|least|most)/i;
const UNIT =
  /(?<=[^ =+-]) ?\\text\{.*$|(?<=[\d}]|\\pi) (?!abc|xyz)(?:[a-z]{3,}|[cmk]m|kg|ft|in|ml|oz|lb|sq)\b.*$/;

/** `864 \text{ inches}^2` is 864. What has a sum or a number in it is no unit. */
export function withoutUnit(latex: string): string {
  const bare = latex.replace(UNIT, (unit) => {
    const words = unit.replace(/\^\{[23]\}/g, "");
    return QUALIFIER.test(words) || /[\d+=]|\\(?!text)/.test(words) ? unit : "";
  });
  return /\\(?:sin|cos|tan|cot|sec|csc)/.test(bare)
    ? bare.replace(/([\d.]+) ?\^ ?\\circ/g, "(\\frac{$1\\pi}{180})")
    : bare.replace(/ ?\^ ?\\circ(?: ?[CF]$)?/, "");
}

/** The parts between separators that no bracket encloses, and those separators. */
export function split(
  latex: string,
  separator: RegExp,
): { parts: string[]; separators: string[] } {
  const parts: string[] = [];
  const separators: string[] = [];
  let start = 0;
  for (const match of latex.matchAll(new RegExp(separator, "g"))) {
    const part = latex.slice(start, match.index);
    if (depthsOf(part).at(-1)) continue;
    parts.push(part.trim());
    separators.push(match[0].trim());
    start = match.index + match[0].length;
  }
  return { parts: [...parts, latex.slice(start).trim()], separators };
}

/** The depth after each bracket. Any kind closes any other, as in `(3, 4]`. */
export function depthsOf(latex: string): number[] {
  let depth = 0;
  return (latex.match(/[([{]|\\begin|[)\]}]|\\end/g) ?? []).map((bracket) => {
    depth += /[([{]|begin/.test(bracket) ? 1 : -1;
    return depth;
  });
}
