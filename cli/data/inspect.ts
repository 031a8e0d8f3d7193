/** `cohort data inspect`. */

import { loadSplit } from "../../lib/data/dataset.ts";
import { Pace } from "../../lib/data/pace.ts";
import {
  type Profile,
  profileOf,
  type Spread,
  spreadOf,
  type Tally,
} from "../../lib/data/profile.ts";
import { fieldsOf } from "../../lib/data/reading.ts";
import { type Row, type Rows, rowAt } from "../../lib/data/rows.ts";
import type { Fields } from "../../lib/data/source.ts";
import { tokenCounts } from "../../lib/data/tokens.ts";
import { InputError } from "../../lib/errors.ts";
import { counted } from "../../lib/figures.ts";
import { loadJob } from "../../lib/job/load.ts";
import type { Job } from "../../lib/job/schema.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { progressTo, type Watch } from "../../lib/telemetry/events.ts";
import { openModel } from "../../services/learner/inputs.ts";
import { findTarget } from "../local/target.ts";
import { labelled, print, printJson } from "../terminal/output.ts";
import { excerpt } from "../terminal/text.ts";
import { watched } from "../terminal/watch.ts";
import type { InspectFlags } from "./commands.ts";
import { fieldsFrom, namedSource, readRows, refuseFlags } from "./source.ts";

interface Report extends Profile {
  first: Omit<Row, "columns">;
  /** With a model. */
  promptTokens?: Spread;
  /** The first prompt, as that model is given it. */
  preview?: { text: string; ids: number[] };
}

interface Subject {
  rows: Rows;
  fields: Fields;
  job?: Job;
}

const WIDTH = 90;

export async function run(
  source: string | undefined,
  flags: InspectFlags,
): Promise<void> {
  const report = await watched(async (watch): Promise<Report> => {
    const { rows, fields, job } = await subjectOf(source, flags, watch);
    const following = { ...watch, onProgress: progressTo(watch.onEvent) };
    const pace = new Pace("Measuring the prompts", following);
    const { columns: _, ...first } = rowAt(rows, 0);
    const report = { ...(await profileOf(rows, fields, pace)), first };
    const model = flags.model
      ? findTarget(flags.model, watch.onEvent).base
      : job?.model;
    if (!model || first.messages.length === 0) return report;

    const { folder } = await openModel(model, watch, { weights: false });
    const tokenizer = loadTokenizer(folder, job?.template);
    const promptTokens = spreadOf(await tokenCounts(rows, tokenizer, pace));
    const text = tokenizer.renderChat(first.messages);
    const ids = tokenizer.encodeChat(first.messages);
    return { ...report, promptTokens, preview: { text, ids } };
  });
  return flags.json ? printJson(report) : print(linesOf(report));
}

async function subjectOf(
  source: string | undefined,
  flags: InspectFlags,
  watch: Watch,
): Promise<Subject> {
  const { job: name, set, model, json, ...reading } = flags;
  if (source !== undefined && name === undefined) {
    refuseFlags({ set }, "needs --job");
    const named = namedSource(source, flags);
    const { rows } = await readRows(named, flags, "nothing", watch);
    return { rows, fields: fieldsFrom(flags) };
  }
  if (source !== undefined || name === undefined) {
    throw new InputError("Give a data file, a Hub set or --job, and only one.");
  }
  refuseFlags(reading, "is the job's to say. Change the job with --set");
  const job = loadJob(name, set);
  const { train, fields } = job.data;
  const following = { ...watch, onProgress: progressTo(watch.onEvent) };
  return {
    rows: await loadSplit(job, "train", following),
    fields: train.type === "mix" ? fields : fieldsOf(train, fields),
    job,
  };
}

function linesOf(report: Report): string[] {
  const { first, preview, promptColumn, goldColumn, promptTokens } = report;
  const number = (count: number): string => count.toLocaleString("en");
  const spread = ({ min, median, p90, max }: Spread, unit: string): string =>
    `${number(min)} to ${number(max)} ${unit}; median ${number(median)}, 90th percentile ${number(p90)}`;
  const fault = ({ count, first }: Tally, what: string): string[] =>
    count > 0
      ? [labelled("", `${number(count)} ${what} (first: ${first})`)]
      : [];
  const prompts = [
    labelled("Prompt", `from ${promptColumn}`),
    labelled("", counted(report.distinctPrompts, "distinct prompt")),
    ...fault(report.conflictingPrompts, "with conflicting answers"),
    ...fault(report.withoutPrompt, "missing"),
    labelled("Length", spread(report.promptCharacters, "characters")),
    ...(promptTokens ? [labelled("", spread(promptTokens, "tokens"))] : []),
  ];
  const golds = [
    labelled("Gold", `from ${goldColumn}`),
    ...fault(report.withoutGold, "missing"),
    ...fault(report.notNumbers, "that the number reward cannot read"),
  ];
  const none = (label: string): string[] => [
    labelled(label, `not found: name its column with --${label.toLowerCase()}`),
  ];
  return [
    labelled("Rows", number(report.rows)),
    labelled("Columns", report.columns.join(", ")),
    ...(promptColumn === null ? none("Prompt") : prompts),
    ...(goldColumn === null ? none("Gold") : golds),
    "",
    first.place,
    ...first.messages.map(({ role, content }) =>
      labelled(`${role} `, excerpt(content, WIDTH)),
    ),
    ...(first.gold ? [labelled("gold", excerpt(first.gold, WIDTH))] : []),
    ...(preview
      ? [
          "",
          `As the model sees it (${counted(preview.ids.length, "token")}):`,
          preview.text,
        ]
      : []),
  ];
}
