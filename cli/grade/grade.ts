/** `cohort grade`: scores rows of replies with a job's rewards, and no model. */

import { at } from "../../lib/arrays.ts";
import { NO_FIELDS } from "../../lib/data/columns.ts";
import { mayHaveDecimalComma } from "../../lib/data/golds.ts";
import { printable } from "../../lib/data/values.ts";
import { CohortError, InputError } from "../../lib/errors.ts";
import { counted, percent, score } from "../../lib/figures.ts";
import { loadJob, resolveJob } from "../../lib/job/load.ts";
import type { Job } from "../../lib/job/schema.ts";
import { parseYaml } from "../../lib/job/yaml.ts";
import type { Grade, Grader } from "../../lib/rewards/grading.ts";
import { RECIPE_REWARDS } from "../../recipes/rewards.ts";
import { createGrader } from "../../services/grader/grader.ts";
import { print, printJson } from "../terminal/output.ts";
import { excerpt } from "../terminal/text.ts";
import type { GradeFlags } from "./command.ts";
import { groupsIn, type ReplyGroup } from "./groups.ts";

/** Enough to keep a sandbox's cores, or a judge, busy. */
const GROUPS_AT_ONCE = 32;

type Graded = Grade & { place: string };
type WithGold = Graded & { gold: string | null };

export async function run(file: string, flags: GradeFlags): Promise<void> {
  const job = flags.job === undefined ? undefined : loadJob(flags.job);
  const rewards = job && !flags.reward ? job.rewards : rewardsOf(flags.reward);
  const given = job?.data.fields ?? NO_FIELDS;
  const gold = flags.gold ?? given.gold;
  const fields = { ...given, gold, reply: flags.reply ?? null };
  const groups = groupsIn(file, fields, flags.decimalMark);

  const tally = { rows: 0, scored: 0, correct: 0, total: 0, failed: 0 };
  let trouble: Graded | undefined;
  let commas = false;
  const grader = createGrader();
  try {
    await grader.check(rewards);
    for await (const { gold, ...grade } of gradesOf(groups, rewards, grader)) {
      if (flags.json) printJson(grade);
      else print([lineOf(grade)]);
      tally.rows++;
      tally.scored += Number(grade.reward !== null);
      tally.correct += Number(grade.correct);
      tally.total += grade.reward ?? 0;
      if (grade.error && tally.failed++ === 0) trouble = grade;
      if (grade.reward !== null) continue;
      trouble ??= grade;
      commas ||= mayHaveDecimalComma(gold ?? "");
    }
  } finally {
    await grader.close();
  }

  const { rows, scored, correct, total, failed } = tally;
  const mean = score(scored > 0 ? total / scored : null);
  const unscored = scored < rows ? `, ${rows - scored} not scored` : "";
  const summary = `${counted(rows, "reply", "replies")}: mean reward ${mean}, ${correct} right (${percent(correct / rows, 1)})${unscored}`;
  if (flags.json) console.error(summary);
  else print([summary]);
  if (commas) {
    console.error(
      "If the golds have decimal commas, add --decimal-mark comma.",
    );
  }
  if (trouble?.error) {
    throw new CohortError(
      `A reward failed on ${failed} of them. The first was ${trouble.place}: ${trouble.error}`,
    );
  }
  if (scored === 0 && trouble?.reasons) {
    throw new InputError(
      `No row could be scored. ${trouble.place}: ${Object.values(trouble.reasons).join("; ")}. --gold names the gold's column.`,
    );
  }
}

/** They are checked as a job's are, and their paths start from here. */
function rewardsOf(names: string[] = ["number"]): Job["rewards"] {
  const rewards = names.map((name) => {
    if (Object.hasOwn(RECIPE_REWARDS, name)) {
      return { type: "recipe", function: name };
    }
    const place = (): string => `--reward ${printable(name)}`;
    return /^\s*\{|: /.test(name) ? parseYaml(name, place).value : name;
  });
  try {
    return resolveJob({ model: "a/b", data: "rows.jsonl", rewards }, ".")
      .rewards;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(error.message.replaceAll("The job:", "--reward:"));
  }
}

/** In the file's order. The rows before a bad one are still graded. */
async function* gradesOf(
  groups: AsyncIterable<ReplyGroup>,
  rewards: Job["rewards"],
  grader: Grader,
): AsyncGenerator<WithGold> {
  const open: Promise<WithGold[]>[] = [];
  const about = { job: "grade", group: "", step: 1, steps: 1, rewards };
  try {
    for await (const { row, replies, places } of groups) {
      const graded = grader.grade({ ...about, row, replies }).then((grades) =>
        grades.map((grade, index) => ({
          place: at(places, index),
          ...grade,
          gold: row.gold,
        })),
      );
      if (open.push(graded) > GROUPS_AT_ONCE) yield* (await open.shift()) ?? [];
    }
  } finally {
    for (const graded of open) yield* await graded;
  }
}

function lineOf({ place, reward, answer, reasons, error }: Graded): string {
  const notes = [
    answer !== undefined && `answer ${excerpt(answer, 40)}`,
    ...Object.values(reasons ?? {}).map((reason) => excerpt(reason, 60)),
    error && excerpt(error, 200),
  ].filter(Boolean);
  return [score(reward).padStart(7), place, ...notes].join("  ");
}
