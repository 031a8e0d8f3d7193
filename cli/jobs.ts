/** `cohort jobs`: the list, or one job. */

import type { JobView } from "../lib/api/schemas.ts";
import { InputError } from "../lib/errors.ts";
import { JOB_STATES } from "../lib/store/history.ts";
import type { Summary } from "../lib/telemetry/metrics.ts";
import type { RemoteFlags } from "./remote/commands.ts";
import { type Remote, withRemote } from "./remote/session.ts";
import { labelled, print, printJson } from "./terminal/output.ts";
import { summaryLines } from "./terminal/summary.ts";
import { excerpt } from "./terminal/text.ts";

interface Flags extends RemoteFlags {
  state?: JobView["state"];
  limit?: number;
  delete?: boolean;
}

const DEFAULT_LIMIT = 50;
const CELL_WIDTH = 40;

export async function run(id: string | undefined, flags: Flags): Promise<void> {
  if (id === undefined) {
    if (flags.delete) throw new InputError("--delete needs a job's id.");
    if (flags.state !== undefined && !JOB_STATES.includes(flags.state)) {
      throw new InputError(`--state must be one of ${JOB_STATES.join(", ")}.`);
    }
    const views = await withRemote(flags, (remote) => newest(remote, flags));
    if (flags.json) printJson(views);
    else if (views.length > 0) print(tableLines(views));
  } else if (flags.state !== undefined || flags.limit !== undefined) {
    throw new InputError(
      "--state and --limit are for the list. Leave the id out.",
    );
  } else if (flags.delete) {
    await withRemote(flags, ({ client }) => client.deleteJob(id));
    if (flags.json) printJson({ id, deleted: true });
    else print([`${id} is deleted.`]);
  } else {
    const detail = await withRemote(flags, ({ client }) => client.getJob(id));
    if (flags.json) printJson(detail);
    else print(detailLines(detail));
  }
}

async function newest(
  { client, display }: Remote,
  { state, limit = DEFAULT_LIMIT }: Flags,
): Promise<JobView[]> {
  const views: JobView[] = [];
  for await (const view of client.listJobs({ state })) {
    if (views.length === limit) {
      display.say(`These are the newest ${limit}. For more, raise --limit.`);
      break;
    }
    views.push(view);
  }
  if (views.length === 0) {
    display.say(`There are no ${state ? `${state} ` : ""}jobs.`);
  }
  return views;
}

function tableLines(views: JobView[]): string[] {
  const heads = [
    "ID",
    "STATE",
    "STEP",
    "PRIORITY",
    "SUBMITTED",
    "MODEL",
    "NAME",
  ];
  const rows = views.map((view) =>
    [
      view.id,
      view.state,
      `${view.step}/${view.steps}`,
      String(view.priority),
      moment(view.createdAt),
      view.model,
      view.name ?? "",
    ].map((cell) => excerpt(cell, CELL_WIDTH)),
  );
  const widths = heads.map((head, column) =>
    rows.reduce(
      (most, row) => Math.max(most, row[column]?.length ?? 0),
      head.length,
    ),
  );
  return [heads, ...rows].map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

function detailLines(view: JobView): string[] {
  const facts = {
    Job: view.id,
    Name: view.name && excerpt(view.name, 200),
    Model: view.model,
    State: view.state,
    Step: `${view.step} of ${view.steps}`,
    Priority: String(view.priority),
    Learner: view.learner,
    Submitted: moment(view.createdAt),
    Started: view.startedAt && moment(view.startedAt),
    Finished: view.finishedAt && moment(view.finishedAt),
    Error: view.error?.replaceAll("\n", `\n${labelled("", "")}`),
  };
  return [
    ...Object.entries(facts).flatMap(([label, text]) =>
      text ? [labelled(label, text)] : [],
    ),
    ...(view.summary ? summaryLines(view.summary as Summary) : []),
  ];
}

/** As 2025-01-31 17:05 UTC. */
function moment(time: string): string {
  return `${time.slice(0, 16).replace("T", " ")} UTC`;
}
