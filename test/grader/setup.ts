import { onTestFinished } from "vitest";
import { resolveJob } from "../../lib/job/load.ts";
import { createGrader } from "../../services/grader/grader.ts";
import { folderWith } from "../job/scratch.ts";

export const ROW = {
  messages: [
    { role: "user", content: "1 + 1?" },
    { role: "assistant", content: "2" },
    { role: "user", content: "And now?" },
  ],
  gold: "4",
  columns: { level: 2 },
  place: "a.jsonl, line 7",
};

/** A grader for a job's `rewards` option, with `files` beside the job. */
export function graderFor(option: unknown, files: Record<string, string>) {
  const folder = folderWith(files);
  const job = { model: "a/b", data: "a.jsonl", rewards: option };
  const { rewards } = resolveJob(job, folder);
  const grader = createGrader();
  onTestFinished(() => grader.close());
  const grade = (...texts: string[]) =>
    grader.grade({
      rewards,
      row: ROW,
      replies: texts.map((text) => ({ text, finished: true })),
    });
  return { grader, rewards, grade, folder };
}
