/** Runs a job's loggers beside its learner, which never waits for them. */

import { FencedError, messageOf } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import type { Servers } from "../servers/registry.ts";
import type { OnEvent, Watch } from "../telemetry/events.ts";
import {
  type Ending,
  type Following,
  follow,
  type LoggedRun,
  type Logger,
} from "./logger.ts";
import { TensorBoardLogger } from "./tensorboard/logger.ts";
import { WandbLogger } from "./wandb/logger.ts";
import { wandbServer } from "./wandb/server.ts";

interface LoggerParts extends LoggedRun, Watch {
  servers: Servers;
}

/** How long the loggers may hold up the end of a sitting. */
const FLUSH_MS = { finished: 10_000, stopped: 3000, failed: 3000 };

/** Throws an `InputError` for what no later try could mend, such as a missing key. */
export function checkLoggers(job: Job, servers: Servers): void {
  const { wandb } = job.loggers;
  if (wandb && !isWandbOff()) wandbServer(wandb, servers);
}

/** `learn` must report to the `onEvent` that it is given. */
export async function withLoggers<Result>(
  parts: LoggerParts,
  learn: (onEvent: OnEvent) => Promise<Result>,
  flushMs: Record<Ending, number> = FLUSH_MS,
): Promise<Result> {
  const { signal } = parts;
  let following: Following[] = [];
  const close = (ending: Ending): Promise<unknown> =>
    Promise.all(following.map((one) => one.close(ending, flushMs[ending])));
  function abandonIfFenced(reason: unknown = signal.reason): void {
    if (!(reason instanceof FencedError)) return;
    for (const one of following) one.abandon();
  }
  const onAbort = (): void => abandonIfFenced();
  signal.addEventListener("abort", onAbort);
  try {
    const result = await learn((event) => {
      parts.onEvent(event);
      // Until then, the logs may hold steps that a resume is about to drop.
      if (event.type === "start" && !signal.aborted) following = start(parts);
    });
    await close("finished");
    return result;
  } catch (error) {
    abandonIfFenced(error);
    await close(signal.aborted ? "stopped" : "failed");
    throw error;
  } finally {
    signal.removeEventListener("abort", onAbort);
  }
}

/** Sends what the loggers lack of a finished run, for as long as they answer. */
export async function catchUpLoggers(parts: LoggerParts): Promise<void> {
  const { signal } = parts;
  const following = start(parts);
  const abandon = (): void => {
    for (const one of following) one.abandon();
  };
  signal.addEventListener("abort", abandon);
  await Promise.all(following.map((one) => one.close("finished", null)));
  signal.removeEventListener("abort", abandon);
  signal.throwIfAborted();
}

function start({
  job,
  fence,
  servers,
  name,
  onEvent,
}: LoggerParts): Following[] {
  const notify = (message: string): void =>
    onEvent({ type: "notice", message });
  const run = { job, fence, name };
  const { tensorboard, wandb } = job.loggers;
  const loggers: Logger[] = [];
  if (tensorboard) loggers.push(new TensorBoardLogger(run, tensorboard));
  try {
    if (wandb && isWandbOff()) {
      notify("WANDB_MODE is set, so nothing is sent to Weights & Biases.");
    } else if (wandb) {
      loggers.push(new WandbLogger(run, wandb, wandbServer(wandb, servers)));
    }
  } catch (error) {
    notify(`Nothing is sent to Weights & Biases. ${messageOf(error)}`);
  }
  return loggers.map((logger) => follow(logger, notify));
}

function isWandbOff(): boolean {
  return /^(offline|dryrun|disabled)$/.test(process.env.WANDB_MODE ?? "");
}
