/** A user's text in Markdown, as text. */

export function escaped(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>&!#|~$]/g, "\\$&");
}

/** Longer than any run of backticks inside. */
function fence(text: string, least: number): string {
  const runs = text.match(/`+/g) ?? [];
  const longest = runs.reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

export function fenced(text: string, language = "text"): string {
  return `${fence(text, 3)}${language}\n${text}\n${fence(text, 3)}`;
}

export function code(text: string): string {
  const [ticks, line] = [fence(text, 1), text.replace(/[\r\n]/g, " ")];
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}
