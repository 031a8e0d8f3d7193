/** The patterns of a data set's card: `**`, `*`, `?` and `[...]`, as fsspec has them. */

/** Takes no longer than the product of the two lengths, whatever the pattern. */
export function matchesGlob(pattern: string, path: string): boolean {
  const tokens = pattern.match(/\*\*\/|\*+|\[[^\]]+\]|./gs) ?? [];
  let reached = [0];
  for (const token of tokens) {
    const next = new Set<number>();
    const [from = path.length + 1] = reached;
    if (token.startsWith("**")) {
      for (let end = from; end <= path.length; end++) {
        if (token !== "**/" || path[end - 1] === "/") next.add(end);
      }
    }
    for (const start of reached) {
      if (token.startsWith("*")) next.add(start);
      else if (accepts(token, path[start])) next.add(start + 1);
    }
    // A set's loop also visits what is added during it.
    for (const end of token === "*" ? next : []) {
      if (end < path.length && path[end] !== "/") next.add(end + 1);
    }
    if (next.size === 0) return false;
    reached = [...next].sort((a, b) => a - b);
  }
  return reached.includes(path.length);
}

function accepts(token: string, character: string | undefined): boolean {
  if (character === undefined) return false;
  if (token === "?") return character !== "/";
  if (token.length === 1) return token === character;
  const negated = token[1] === "!";
  const ranges = token.slice(negated ? 2 : 1, -1).match(/.-.|./gs) ?? [];
  const inside = ranges.some(
    (range) => character >= range.charAt(0) && character <= range.slice(-1),
  );
  return inside !== negated;
}
