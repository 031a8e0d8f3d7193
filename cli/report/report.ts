/** `cohort report`: the results, the diagnosis and the curves of runs, as files. */

import { join, resolve } from "node:path";
import { counted } from "../../lib/figures.ts";
import { labelled, print, printJson, shortPath } from "../terminal/output.ts";
import { inert } from "../terminal/text.ts";
import type { Block, Picture } from "./blocks.ts";
import { chartSvg } from "./chart.ts";
import type { ReportFlags } from "./command.ts";
import { logCsv, runsCsv } from "./csv.ts";
import { curvesOf } from "./curves.ts";
import { FIGURES, figureOf } from "./figures.ts";
import { checkOut, namedRuns, PAGE, writeFiles } from "./folders.ts";
import { htmlOf } from "./html.ts";
import { MAX_COLUMNS } from "./log-table.ts";
import { markdownOf } from "./markdown.ts";
import { diagnoses, differences, results } from "./overview.ts";
import { PLOTS } from "./plots.ts";
import { pngOf } from "./png.ts";
import { replyBlocks } from "./replies.ts";
import { type RunData, readRun } from "./run-data.ts";
import { evaluationTable, passTable, stepTable } from "./tables.ts";

export async function run(paths: string[], flags: ReportFlags): Promise<void> {
  const { runs, files } = await writeReport(paths, flags.out);
  for (const { name, metrics, evals } of runs) {
    if (!metrics.overflowed && !evals.overflowed) continue;
    const notice = `${name} has over ${MAX_COLUMNS} metrics, and the report only the first.\n`;
    process.stderr.write(inert(notice));
  }
  const folder = resolve(flags.out);
  if (flags.json) return printJson({ folder, files, runs: runs.map(outline) });
  const path = (name: string): string => shortPath(join(folder, name));
  const plots = files.filter((name) => name.endsWith(".png")).length;
  const tables = files.filter((name) => name.endsWith(".csv"));
  print([
    labelled("Page", path(PAGE)),
    labelled("Summary", path("summary.md")),
    labelled("CSV", tables.map(path).join(", ")),
    labelled(
      "Plots",
      plots > 0 ? `${plots} in ${path("plots")}, as SVG and PNG` : "none yet",
    ),
  ]);
}

/** `files` are paths within `out`. */
export async function writeReport(
  paths: string[],
  out: string,
): Promise<{ runs: RunData[]; files: string[] }> {
  const named = namedRuns(paths);
  checkOut(out);
  const runs = [...named].map(([name, folder]) => readRun(folder, name));
  const pictures = await picturesOf(runs);
  const [only, ...others] = named.keys();
  const title = `Report: ${others.length > 0 ? counted(runs.length, "run") : only}`;
  const blocks = blocksOf(title, runs, pictures);

  // The page comes first, since it marks the rest as a report's.
  const files = new Map<string, Iterable<string | Buffer>>([
    [PAGE, [htmlOf(title, blocks)]],
    ["summary.md", [markdownOf(blocks)]],
    ["runs.csv", [runsCsv(runs)]],
  ]);
  for (const log of ["metrics", "evals", "sft"] as const) {
    if (runs.some((run) => run[log].rows > 0))
      files.set(`${log}.csv`, logCsv(runs, log));
  }
  for (const { name, svg } of pictures) {
    files.set(`plots/${name}.svg`, [svg]);
    files.set(`plots/${name}.png`, [await pngOf(svg)]);
  }
  writeFiles(out, files);
  return { runs, files: [...files.keys()] };
}

async function picturesOf(runs: RunData[]): Promise<Picture[]> {
  const names = runs.map(({ name }) => name);
  const pictures: Picture[] = [];
  for (const plot of PLOTS) {
    const curves = curvesOf(plot, runs);
    if (curves.length === 0) continue;
    const { name, title } = plot;
    pictures.push({ name, title, svg: await chartSvg(plot, curves, names) });
  }
  return pictures;
}

function blocksOf(
  title: string,
  runs: RunData[],
  pictures: Picture[],
): Block[] {
  const section = (text: string, blocks: Block[]): Block[] =>
    blocks.length > 0 ? [{ type: "heading", level: 2, text }, ...blocks] : [];
  return [
    { type: "heading", level: 1, text: title },
    ...diagnoses(runs),
    ...results(runs),
    ...differences(runs),
    ...section(
      "Plots",
      pictures.length > 0 ? [{ type: "pictures", pictures }] : [],
    ),
    ...runs.flatMap((run) =>
      section(`Details of ${run.name}`, [
        ...evaluationTable(run),
        ...passTable(run),
        ...stepTable(run),
        ...replyBlocks(run),
      ]),
    ),
  ];
}

function outline(run: RunData): object {
  const { name, folder, diagnosis } = run;
  const figures = FIGURES.map((figure) => [figure.key, figureOf(run, figure)]);
  return { name, folder, ...Object.fromEntries(figures), diagnosis };
}
