/** Text and numbers as a terminal should get them. */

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

export function percent(share: number, digits = 0): string {
  return `${(100 * share).toFixed(digits)}%`;
}

export function score(reward: number | null): string {
  return reward === null
    ? "none"
    : reward.toFixed(3).replace("-0.000", "0.000");
}

export function duration(seconds: number): string {
  if (seconds < 9.95) return `${seconds.toFixed(1)}s`;
  const whole = Math.round(seconds);
  const pair = (large: number, small: number, units: string): string =>
    `${Math.floor(large)}${units[0]}${String(small).padStart(2, "0")}${units[1]}`;
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return pair(whole / 60, whole % 60, "ms");
  return pair(whole / 3600, Math.floor(whole / 60) % 60, "hm");
}

export function size(bytes: number): string {
  return bytes < 1e9
    ? `${Math.round(bytes / 1e6)} MB`
    : `${(bytes / 1e9).toFixed(2)} GB`;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/** As one word of a shell's command line. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word)
    ? word
    : `'${word.replaceAll("'", "'\\''")}'`;
}

/** `cohort` with these words, as this user would type it. */
export function commandLine(words: string[]): string {
  const viaNpm = process.env.npm_lifecycle_event === "start";
  const command = viaNpm ? "npm start --" : "cohort";
  return [command, ...words.map(shellWord)].join(" ");
}
