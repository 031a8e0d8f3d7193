/** Times a reward as a job meets it: through the grader, once it has loaded. */

import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { jobSchema } from "../../lib/job/schema.ts";
import { createGrader } from "../../services/grader/grader.ts";

export interface Case {
  reply: string;
  gold: string | null;
  columns?: Record<string, unknown>;
}

export interface Graded {
  accepted: boolean[];
  seconds: number;
}

export function count(flags: boolean[]): number {
  return flags.filter(Boolean).length;
}

/** Replies a second. */
export function rate({ accepted, seconds }: Graded): number {
  return Number((accepted.length / seconds).toPrecision(3));
}

export function jsonLines<Row>(file: string): Row[] {
  const bytes = readFileSync(file);
  const text = String(file.endsWith(".gz") ? gunzipSync(bytes) : bytes);
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** Throws if the reward fails on a case. */
export async function gradeAll(type: string, cases: Case[]): Promise<Graded> {
  const rewards = jobSchema.shape.rewards.parse(type);
  const grader = createGrader();
  async function accepts({
    reply,
    gold,
    columns = {},
  }: Case): Promise<boolean> {
    const row = { messages: [], gold, columns, place: "" };
    const replies = [{ text: reply, finished: true }];
    const request = { job: "", group: "", step: 1, rewards, row, replies };
    const [grade] = await grader.grade(request);
    if (grade?.error) throw new Error(`${reply}: ${grade.error}`);
    return grade?.reward === 1;
  }
  try {
    await grader.check(rewards);
    const start = performance.now();
    const accepted = await Promise.all(cases.map(accepts));
    return { accepted, seconds: (performance.now() - start) / 1000 };
  } finally {
    await grader.close();
  }
}
