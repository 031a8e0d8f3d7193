/** A small run with made-up lines, as a learner's sittings would write and log it. */

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withLoggers } from "../../lib/loggers/loggers.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { NO_SERVERS } from "../../lib/servers/registry.ts";
import { KEY } from "./wandb-stand-in.ts";

export const ID = "run-1";
export const STARTED = "2026-01-01T00:00:00.000Z";
export const WANDB = {
  project: "sums",
  entity: null,
  name: "first",
  group: "sweep",
  tags: ["small"],
};

export function stepLines(step, reward = step / 8) {
  return {
    samples: [0, 1].map((score) => ({
      step,
      split: "train",
      reply: "text",
      reward: score,
      parts: { number: score },
      turns: 3,
    })),
    groups: [{ step, position: step - 1, place: "a", advantages: { max: 1 } }],
    metrics: [
      {
        step,
        updates: 2 * step,
        reward,
        rewardParts: { number: reward },
        rewardReasons: { number: { "cut off": 1 } },
        kl: null,
        perUpdate: [{ loss: -step }, { loss: 1e-7 }],
        seconds: 2,
      },
    ],
  };
}

function evaluation(step, sftSteps, value) {
  const scores = { "pass@2": { value, low: 0, high: 1 } };
  return {
    samples: [{ step, split: "eval", reward: 9, parts: {} }],
    evals: [{ step, sftSteps, scores, seconds: 1 }],
  };
}

/** Three steps after SFT, with each stage evaluated. */
export const LINES = [
  evaluation(0, undefined, 0.125),
  { sft: [{ step: 1, steps: 1, loss: 2.5, seconds: 4 }] },
  evaluation(0, 1, 0.25),
  stepLines(1),
  stepLines(2),
  stepLines(3),
  evaluation(3, 1, 0.5),
];

/** What `LINES` should come to, as [section, step, values], less the details. */
export const ROWS = [
  ["before-sft", 0, { seconds: 1, "pass@2": 0.125 }],
  ["sft", 1, { loss: 2.5, seconds: 4 }],
  ["eval", 0, { seconds: 1, "pass@2": 0.25 }],
  ...[1, 2, 3].flatMap((step) => [
    ["update", 2 * step - 1, { loss: -step }],
    ["update", 2 * step, { loss: 1e-7 }],
    [
      "train",
      step,
      {
        updates: 2 * step,
        reward: step / 8,
        "rewardParts/number": step / 8,
        seconds: 2,
      },
    ],
  ]),
  ["eval", 3, { seconds: 1, "pass@2": 0.5 }],
];

export function newRun() {
  const folder = fs.mkdtempSync(join(tmpdir(), "cohort-loggers-"));
  const identity = { format: 1, id: ID, startedAt: STARTED };
  fs.writeFileSync(join(folder, "loggers.json"), JSON.stringify(identity));
  return folder;
}

export function append(folder, entries) {
  for (const [log, lines] of entries.flatMap(Object.entries)) {
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
    fs.appendFileSync(join(folder, `${log}.jsonl`), text);
  }
}

export const jobWith = (loggers) => ({ seed: 1, sft: { batch: 2 }, loggers });

/** One epoch, in which the logs are wound back to `entries` and `work` is done. */
export async function sitting(
  folder,
  loggers,
  entries,
  work = async () => {},
  ms = 60_000,
) {
  process.env.STAND_IN_KEY ??= KEY;
  const fence = claimEpoch(folder);
  for (const name of fs.readdirSync(folder)) {
    if (name.endsWith(".jsonl")) fs.rmSync(join(folder, name));
  }
  append(folder, entries);
  const notices = [];
  const stop = new AbortController();
  const parts = {
    job: jobWith(loggers),
    fence,
    name: "folder",
    servers: { ...NO_SERVERS, anyUrl: true },
    signal: stop.signal,
    onEvent: ({ message }) => message && notices.push(message),
  };
  const error = await withLoggers(
    parts,
    async (onEvent) => {
      onEvent({ type: "start" });
      await work({ stop, notices });
      stop.signal.throwIfAborted();
    },
    { finished: ms, stopped: ms, failed: ms },
  ).catch((error) => error);
  fence.release();
  return { notices, error };
}

/** The first sitting is stopped after step 2, and the second goes on from step 1. */
export async function twoSittings(folder, loggers, between = async () => {}) {
  const interrupt = async ({ stop }) => stop.abort();
  await sitting(folder, loggers, LINES.slice(0, 5), interrupt);
  await between();
  await sitting(folder, loggers, LINES.slice(0, 4), async () =>
    append(folder, LINES.slice(4)),
  );
}

export function eventFile(folder) {
  const [name, ...others] = fs.readdirSync(join(folder, "tensorboard"));
  if (others.length > 0) throw new Error("There are several event files.");
  return join(folder, "tensorboard", name);
}
