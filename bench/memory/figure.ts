/** A measured ratio, and the bounds that it must be within. */

export interface Figure {
  name: string;
  /** The two sides of the ratio. */
  detail: string;
  ratio: number;
  least?: number;
  most: number;
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6).toLocaleString("en")} MB`;
}

export function share(
  name: string,
  part: number,
  whole: number,
  most: number,
): Figure {
  const detail = `${megabytes(part)} / ${megabytes(whole)}`;
  return { name, detail, ratio: part / whole, most };
}

export function holds({ ratio, least = 0, most }: Figure): boolean {
  return ratio > least && ratio <= most;
}

export function figureLine(figure: Figure): string {
  const { name, detail, ratio, least, most } = figure;
  const bounds = least ? `${least} to ${most}` : `at most ${most}`;
  const verdict = holds(figure) ? "ok" : "FAILED";
  return `${name}: ${detail} = ${ratio.toFixed(3)} (${bounds}) ${verdict}`;
}
