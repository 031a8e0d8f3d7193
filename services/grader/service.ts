/**
 * The grader that a cluster's jobs share. It runs only the plug-ins, and calls
 * only the servers, that the operator has registered, whatever a caller asks for.
 *
 * Each job has one group graded at a time, and each plug-in takes its calls in
 * order. So jobs take turns, and a slow one holds up only the jobs that use it.
 */

import { setImmediate } from "node:timers/promises";
import { show } from "../../lib/data/values.ts";
import { InputError, messageOf, OutageError } from "../../lib/errors.ts";
import { registeredFile } from "../../lib/job/registered.ts";
import type { Job } from "../../lib/job/schema.ts";
import { pluginVariables } from "../../lib/plugins/variables.ts";
import type { Grade, GradeRequest, Grader } from "../../lib/rewards/grading.ts";
import { NO_SERVERS, type Servers } from "../../lib/servers/registry.ts";
import { Slots } from "../../lib/slots.ts";
import { createGrader } from "./grader.ts";

type About = Pick<GradeRequest, "job" | "group" | "step">;

export type GraderEvent =
  /** A group was graded. `error` is the first failure of a reward on it. */
  | (About & {
      type: "graded";
      replies: number;
      seconds: number;
      error?: string;
    })
  /** A group's caller had gone, or its deadline had passed. */
  | (About & { type: "dropped" })
  /** A group could not be graded here. */
  | (About & { type: "refused"; message: string });

interface SharedGraderOptions {
  /** A reward's `path` is a name in it. Null allows only built-in rewards. */
  pluginsFolder: string | null;
  /** The default is none. */
  servers?: Servers;
  sandbox?: string;
  onEvent?: (event: GraderEvent) => void;
}

export function createSharedGrader(options: SharedGraderOptions): Grader {
  const { pluginsFolder, servers = NO_SERVERS, sandbox, onEvent } = options;
  const env = pluginVariables(servers);
  const grader = createGrader({ env, servers, sandbox });
  const busy = new Map<string, { slots: Slots; groups: number }>();
  let closed = false;

  async function loaded(named: Job["rewards"]): Promise<Job["rewards"]> {
    const rewards = registered(pluginsFolder, named);
    await grader.check(rewards).catch((error) => {
      if (closed) throw stopping();
      if (!(error instanceof InputError)) throw error;
      throw new InputError(withNames(error.message, rewards, named));
    });
    return rewards;
  }

  async function gradeNow(
    request: GradeRequest,
    signal: AbortSignal | undefined,
  ): Promise<Grade[]> {
    const { job, group, step, replies } = request;
    const about = { job, group, step };
    // Built-in rewards never wait, so this is where other jobs get their turn.
    await setImmediate();
    try {
      signal?.throwIfAborted();
      if (closed) throw stopping();
      const start = performance.now();
      // Refused rather than graded as failures, since another replica may load it.
      const rewards = await loaded(request.rewards);
      signal?.throwIfAborted();
      const grades = await grader.grade({ ...request, rewards }, signal);
      for (const grade of grades) {
        grade.error &&= withNames(grade.error, rewards, request.rewards);
      }
      const seconds = (performance.now() - start) / 1000;
      const error = grades.find((grade) => grade.error)?.error;
      const graded = { ...about, replies: replies.length, seconds, error };
      onEvent?.({ type: "graded", ...graded });
      return grades;
    } catch (error) {
      onEvent?.(
        signal?.aborted
          ? { type: "dropped", ...about }
          : { type: "refused", ...about, message: messageOf(error) },
      );
      throw closed ? stopping() : error;
    }
  }

  return {
    async check(named): Promise<void> {
      await loaded(named);
    },
    async grade(request, signal): Promise<Grade[]> {
      const { job, rewards } = request;
      const turns = busy.get(job) ?? {
        slots: new Slots(groupsAtOnce(rewards)),
        groups: 0,
      };
      busy.set(job, turns);
      turns.groups++;
      try {
        return await turns.slots.use(() => gradeNow(request, signal));
      } finally {
        if (--turns.groups === 0) busy.delete(job);
      }
    },
    run: (program, signal) =>
      grader.run(program, signal).catch((error) => {
        throw closed ? stopping() : error;
      }),
    async close(): Promise<void> {
      closed = true;
      await grader.close();
    },
  };
}

/** The rewards with each plug-in's real path in place of its name. */
function registered(
  folder: string | null,
  rewards: Job["rewards"],
): Job["rewards"] {
  return rewards.map((reward) => {
    if (!("path" in reward)) return reward;
    const path = registeredFile(folder, reward.path);
    if (path) return { ...reward, path };
    throw new InputError(
      `The reward ${show(reward.path)} is not a plug-in of this grader. Name a file in the operator's COHORT_PLUGINS_DIR, or ask the operator to put it there.`,
    );
  });
}

/** Users read the message, and know a plug-in only by its name. */
function withNames(
  message: string,
  real: Job["rewards"],
  named: Job["rewards"],
): string {
  return real.reduce((text, reward, index) => {
    const asked = named[index];
    return "path" in reward && asked && "path" in asked
      ? text.replaceAll(reward.path, () => asked.path)
      : text;
  }, message);
}

/** A server's answers are waited for, which costs the other jobs nothing. */
function groupsAtOnce(rewards: Job["rewards"]): number {
  return rewards.some((reward) => "server" in reward) ? 8 : 1;
}

function stopping(): OutageError {
  return new OutageError("The grader is stopping.");
}
