import type { JSX } from "preact";

/** Controls, and the marks that hide text or turn it round. Not tabs or line ends. */
const UNSEEN = /((?![\t\n])[\p{Cc}\u200b\u202a-\u202e\u2066-\u2069\ufeff])/u;
/** A reply may be nothing else, and each mark is an element. */
const MAX_MARKS = 500;

/** What a model or a data file wrote, character for character. It is never markup. */
export function Verbatim({ text }: { text: string }): JSX.Element {
  if (text.trim() === "") {
    return <p class="muted">{text ? "(only white space)" : "(empty)"}</p>;
  }
  const pieces = text.split(UNSEEN).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const code = piece.charCodeAt(0).toString(16).toUpperCase();
    const name = `U+${code.padStart(4, "0")}`;
    return index < 2 * MAX_MARKS ? <span class="unseen">{name}</span> : name;
  });
  return <div class="verbatim">{pieces}</div>;
}
