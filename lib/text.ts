/** At most `most` UTF-16 units of the text, and a mark if there were more. */
export function shortened(text: string, most: number): string {
  if (text.length <= most) return text;
  // Half of a surrogate pair would be written as JSON that strict readers refuse.
  return `${text.slice(0, most).replace(/\p{Cs}$/u, "")}…`;
}
