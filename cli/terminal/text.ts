/** Text as a terminal should get it. */

/** What a terminal obeys instead of showing, and what reorders a line. */
const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Spells control characters out. JSON stays the same JSON. */
export function inert(text: string): string {
  return text.replace(
    CONTROLS,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** On one line of at most `width` characters. A reply's end matters, so it stays. */
export function excerpt(text: string, width: number): string {
  const characters = [...inert(text.trim().replace(/\s+/g, " "))];
  if (characters.length <= width) return characters.join("");
  const kept = Math.floor((width - 3) / 2);
  const [head, tail] = [characters.slice(0, kept), characters.slice(-kept)];
  return `${head.join("")} … ${tail.join("")}`;
}
