/** Finds where a reply gives its answer, in time linear in the reply. */

import type { Verdict } from "./define.ts";

export const CUT_OFF: Verdict = { score: 0, reason: "cut off" };
export const NO_ANSWER: Verdict = { score: 0, reason: "no answer" };
export const NO_GOLD: Verdict = { score: null, reason: "no gold" };

export function afterThinking(reply: string): string {
  return reply.split("</think>").at(-1) ?? "";
}

/** The last `<answer>`, and within that or else anywhere the last `\boxed`. */
export function markedAnswer(text: string): string | undefined {
  const tagged = lastTag(text);
  return lastBox(tagged ?? text) ?? tagged;
}

const ANNOUNCEMENT =
  /\banswer[*_]{0,2}(?: (?:is|would be|will be)\b| ?[:=])[\s:*_]{0,20}|(?<![^\n])#### (?![^\n]*\n\s*\S)/gi;

/** All that follows the last `the answer is` or `Answer:`, or a last line's `####`. */
export function afterAnnouncement(text: string): string | undefined {
  const match = last(text.matchAll(ANNOUNCEMENT));
  return match && text.slice(match.index + match[0].length);
}

export function lastTag(text: string): string | undefined {
  const open = last(text.matchAll(/<answer>/gi));
  return (
    open && text.slice(open.index + open[0].length).split(/<\/answer>/i)[0]
  );
}

export function lastBox(text: string): string | undefined {
  const open = last(text.matchAll(/\\(?:boxed|fbox) ?\{/g));
  return open && braced(text, open.index + open[0].length);
}

/** From `start`, just inside a brace, to the one that closes it or to the end. */
function braced(text: string, start: number): string {
  let end = start;
  for (let depth = 1; end < text.length; end++) {
    if (text[end] === "\\") end++;
    else if (text[end] === "{") depth++;
    else if (text[end] === "}" && --depth === 0) break;
  }
  return text.slice(start, end);
}

interface Fenced {
  /** In lower case, and empty if the fence names none. */
  language: string;
  code: string;
}

/** Markdown's code blocks, less their fence's indent. The last may be open. */
export function fencedBlocks(text: string): Fenced[] {
  const blocks: { language: string; indent: string; lines: string[] }[] = [];
  let fence: string | undefined;
  for (const line of text.split(/\r?\n/)) {
    const [, indent = "", ticks, language = ""] =
      /^([ \t]*)(`{3,}) ?([\w+#-]*)[^`]{0,80}$/.exec(line) ?? [];
    const open = fence && blocks.at(-1);
    if (!open) {
      fence = ticks;
      if (ticks) blocks.push({ language, indent, lines: [] });
    } else if (ticks && !language && ticks >= (fence ?? "")) {
      fence = undefined;
    } else {
      const inside = line.startsWith(open.indent);
      open.lines.push(inside ? line.slice(open.indent.length) : line);
    }
  }
  return blocks.map(({ language, lines }) => ({
    language: language.toLowerCase(),
    code: lines.join("\n"),
  }));
}

export function last<T>(items: Iterable<T>): T | undefined {
  let result: T | undefined;
  for (const item of items) result = item;
  return result;
}
