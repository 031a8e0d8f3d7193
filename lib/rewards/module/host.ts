/**
 * The program that runs one user's reward, answering `host-process.ts`. Its
 * argument is its parent's process id. It is a guard against accidents, not a
 * sandbox: the module can do whatever the user can.
 */

import { AsyncLocalStorage } from "node:async_hooks";
import { basename } from "node:path";
import { inspect } from "node:util";
import { Worker } from "node:worker_threads";
import { at } from "../../arrays.ts";
import { printable, show } from "../../data/values.ts";
import { CohortError } from "../../errors.ts";
import type { Reward, RewardInput } from "../define.ts";
import type { Outcome } from "../grading.ts";
import type { Answer, Question, Results } from "./host-process.ts";
import { importReward } from "./import.ts";

let path = "";
let reward: Reward;

async function resultOf(question: Question): Promise<Results[keyof Results]> {
  if (question.type === "score") return score(question.inputs);
  path = question.path;
  reward = await importReward(path);
  return typeof reward === "function" ? "reply" : "group";
}

async function score(inputs: RewardInput[]): Promise<Outcome[]> {
  if (typeof reward === "function") {
    return [outcomeOf(await reward(at(inputs, 0)))];
  }
  const count = inputs.length;
  const scores: unknown = await reward.group(inputs);
  if (Array.isArray(scores) && scores.length === count) {
    return Array.from(scores, outcomeOf);
  }
  const given = Array.isArray(scores) ? scores.length : show(scores);
  throw new CohortError(
    `it must return a list of ${count} scores, one for each reply, not ${given}.`,
  );
}

function outcomeOf(value: unknown): Outcome {
  if (value === null || Number.isNaN(value)) return { score: null };
  if (typeof value === "boolean" || Number.isFinite(value)) {
    return { score: Number(value) };
  }
  const shown = inspect(value, { depth: 0, maxStringLength: 60 });
  return {
    score: null,
    error: `it returned ${oneLine(shown)}. Return a finite number, a boolean, or null for "cannot score".`,
  };
}

/** The error's message, and the line of the user's file that it came through. */
function explain(error: unknown): string {
  if (error instanceof CohortError) return error.message;
  if (!(error instanceof Error)) return `it threw ${oneLine(inspect(error))}`;
  const file = basename(path);
  const frame = error.stack
    ?.split("\n")
    .find((line) => /^\s+at /.test(line) && line.includes(`/${file}`));
  const line = /:(\d+):\d+\)?$/.exec(frame ?? "")?.[1];
  return oneLine(String(error)) + (line ? ` (${file}, line ${line})` : "");
}

function oneLine(text: string): string {
  return printable(text.slice(0, 1000).replace(/\s+/g, " "));
}

/** Answers the question on whose behalf the current code runs, if still open. */
const asker = new AsyncLocalStorage<(answer: Answer) => boolean>();

process.on("message", (question: Question) => {
  let open = true;
  const respond = (answer: Answer): boolean => {
    if (!open) return false;
    open = false;
    process.send?.({ answer });
    return true;
  };
  asker.run(respond, resultOf, question).then(
    (result) => respond({ result }),
    (error) => respond({ error: explain(error) }),
  );
});

// What an earlier call left running must not fail the call that runs now.
process.on("uncaughtException", (error) => {
  if (asker.getStore()?.({ error: explain(error) })) return;
  console.error(`${path} failed outside a call: ${explain(error)}`);
});

// A reward in an endless loop would never see its channel close, so a thread
// watches for the parent's death.
new Worker(
  `const { workerData: parent } = require("node:worker_threads");
  setInterval(() => {
    if (process.ppid !== parent) process.kill(-process.pid, "SIGKILL");
  }, 200);`,
  { eval: true, execArgv: [], workerData: Number(process.argv[2]) },
);
