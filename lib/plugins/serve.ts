/**
 * The child's end of `host-process.ts`. It is a guard against accidents, not a
 * sandbox: a plug-in can do whatever the user can.
 */

import { AsyncLocalStorage } from "node:async_hooks";
import { Socket } from "node:net";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { Worker } from "node:worker_threads";
import { printable } from "../data/values.ts";
import { CohortError } from "../errors.ts";
import { shortened } from "../text.ts";
import { type Answer, CHANNEL_FD, listen, send } from "./channel.ts";

const channel = new Socket({ fd: CHANNEL_FD });
const open = new Map<number, (answer: Answer) => void>();
let asked = 0;

/** `file` gives the plug-in's path, so that an error can name its line. */
export function serve<Question>(
  resultOf: (question: Question) => Promise<unknown>,
  file: () => string = () => "",
): void {
  /** Answers the question on whose behalf the current code runs, if still open. */
  const asker = new AsyncLocalStorage<(answer: Answer) => boolean>();

  listen(channel, ({ id, ...envelope }) => {
    if ("answer" in envelope) return open.get(id)?.(envelope.answer);
    let answered = false;
    const respond = (answer: Answer): boolean => {
      if (answered) return false;
      send(channel, { id, answer });
      answered = true;
      return true;
    };
    asker
      .run(respond, resultOf, envelope.question as Question)
      .then((result) => respond({ result }))
      .catch((error) => respond({ error: explain(error, file()) }));
  });

  // What an earlier call left running must not fail the call that runs now.
  process.on("uncaughtException", (thrown) => {
    const error = explain(thrown, file());
    if (asker.getStore()?.({ error })) return;
    console.error(`${file()} failed outside a call: ${error}`);
  });

  // Code in an endless loop would never see its channel close, so a thread
  // watches for the parent's death.
  new Worker(
    `const { workerData: parent } = require("node:worker_threads");
    setInterval(() => {
      if (process.ppid !== parent) process.kill(-process.pid, "SIGKILL");
    }, 200);`,
    { eval: true, execArgv: [], workerData: Number(process.argv.at(-1)) },
  );
}

/** Asks the parent's `onQuestion`, and rejects with its message if that does. */
export function askParent<Result>(question: unknown): Promise<Result> {
  const id = asked++;
  return new Promise((resolve, reject) => {
    send(channel, { id, question });
    open.set(id, (answer) => {
      open.delete(id);
      if ("error" in answer) reject(new CohortError(answer.error));
      else resolve(answer.result as Result);
    });
  });
}

/** The error's message, and the line of the user's file that it came through. */
function explain(error: unknown, path: string): string {
  if (error instanceof CohortError) return error.message;
  if (!(error instanceof Error)) return `it threw ${oneLine(inspect(error))}`;
  const file = basename(path);
  // A frame has a path or, in an ES module, a URL.
  const spellings = [file, basename(pathToFileURL(path).href)];
  const frame = error.stack
    ?.split("\n")
    .filter((line) => /^\s+at /.test(line))
    .find((line) => spellings.some((name) => line.includes(`/${name}`)));
  const line = file && /:(\d+):\d+\)?$/.exec(frame ?? "")?.[1];
  return oneLine(String(error)) + (line ? ` (${file}, line ${line})` : "");
}

function oneLine(text: string): string {
  return printable(shortened(text, 1000).replace(/\s+/g, " "));
}
