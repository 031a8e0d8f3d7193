/** The folders that a report reads, and the one that it writes. */

import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { InputError, isSystemError, messageOf } from "../../lib/errors.ts";
import { readRange } from "../../lib/open-file.ts";
import { isRunFolder, RECORD } from "../../lib/runs/record.ts";
import { GENERATOR } from "./html.ts";
import { PLOTS } from "./plots.ts";

export const PAGE = "report.html";

/** Every file that a report may have. */
const FILES = [
  PAGE,
  "summary.md",
  ...["runs", "metrics", "evals", "sft"].map((name) => `${name}.csv`),
  ...PLOTS.flatMap(({ name }) => [`plots/${name}.svg`, `plots/${name}.png`]),
];

/** By the shortest ends of their paths that tell them apart. */
export function namedRuns(paths: string[]): Map<string, string> {
  const folders = [...new Set(paths.map(runFolder))];
  for (let depth = 1; ; depth++) {
    const named = new Map(
      folders.map((folder) => [
        folder.split(sep).slice(-depth).join("/"),
        folder,
      ]),
    );
    if (named.size === folders.length) return named;
  }
}

function runFolder(path: string): string {
  if (isRunFolder(path)) return resolve(path);
  if (!existsSync(path)) throw new InputError(`${path} does not exist.`);
  const holdsRuns =
    statSync(path).isDirectory() &&
    readdirSync(path).some((name) => isRunFolder(join(path, name)));
  throw new InputError(
    holdsRuns
      ? `${path} is not a run, but holds some. To compare them all, give ${join(path, "*")}.`
      : `${path} is not a run folder: it has no ${RECORD}.`,
  );
}

/** A report replaces an earlier report, and no file of anyone else's. */
export function checkOut(out: string): void {
  if (out === "") throw new InputError("--out needs a folder's name.");
  writing(out, () => {
    const page = join(out, PAGE);
    if (existsSync(page) && readRange(page, 0, 1024).includes(GENERATOR))
      return;
    const taken = FILES.find((name) => existsSync(join(out, name)));
    if (!taken) return;
    throw new InputError(
      `${join(out, taken)} is not from a report, and would be replaced. Choose another folder with --out.`,
    );
  });
}

/** Each file is whole, or comes in pieces. An earlier report's others are removed. */
export function writeFiles(
  out: string,
  files: Map<string, Iterable<string | Buffer>>,
): void {
  writing(out, () => {
    for (const [name, pieces] of files) {
      mkdirSync(dirname(join(out, name)), { recursive: true });
      const file = openSync(join(out, name), "w");
      try {
        for (const piece of pieces) writeFileSync(file, piece);
      } finally {
        closeSync(file);
      }
    }
    for (const name of FILES) {
      if (!files.has(name)) rmSync(join(out, name), { force: true });
    }
  });
}

function writing(out: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new InputError(
      `Cannot write to ${out} (${messageOf(error)}). Choose another folder with --out.`,
    );
  }
}
