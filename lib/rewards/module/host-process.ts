/**
 * The child process that runs `host.ts`, asked one thing at a time. It leads a
 * process group of its own, so the terminal's Ctrl-C does not reach it, and one
 * kill also stops whatever programs the reward has started.
 */

import { type ChildProcess, spawn } from "node:child_process";
import { isMapping } from "../../data/values.ts";
import { nodeArguments } from "../../package.ts";
import type { RewardInput } from "../define.ts";
import type { Outcome } from "../grading.ts";

export type Question =
  { type: "load"; path: string } | { type: "score"; inputs: RewardInput[] };

export interface Results {
  load: "reply" | "group";
  score: Outcome[];
}

export type Answer<Result = unknown> = { result: Result } | { error: string };

const STDERR = 2;

export class HostProcess {
  readonly #child: ChildProcess;
  readonly #ended: Promise<void>;
  #settle: ((answer: Answer) => void) | undefined;
  #alive = true;

  constructor(env?: NodeJS.ProcessEnv) {
    const host = nodeArguments("lib/rewards/module/host");
    this.#child = spawn(process.execPath, [...host, String(process.pid)], {
      // Our standard output is for results, so the reward prints to our errors.
      stdio: ["ignore", STDERR, STDERR, "ipc"],
      detached: true,
      env,
    });
    // The reward's own code can send on this channel too.
    this.#child.on("message", (message) => {
      if (isMapping(message) && "answer" in message) {
        this.#settle?.(message.answer as Answer);
      }
    });
    this.#ended = new Promise((resolve) => {
      const end = (error: string): void => {
        this.#kill();
        this.#settle?.({ error });
        resolve();
      };
      this.#child.on("error", ({ message }) =>
        end(`its process failed (${message}).`),
      );
      this.#child.on("exit", (code, signal) =>
        end(`its process ended with ${signal ?? `exit code ${code}`}.`),
      );
    });
    // Only a pending question, through its timer, keeps this process running.
    this.#child.unref();
    this.#child.channel?.unref();
  }

  get alive(): boolean {
    return this.#alive;
  }

  /** Never rejects. At the deadline the process is killed. */
  ask<Q extends Question>(
    question: Q,
    seconds: number,
  ): Promise<Answer<Results[Q["type"]]>> {
    return new Promise((resolve) => {
      const settle = (answer: Answer): void => {
        clearTimeout(timer);
        this.#settle = undefined;
        resolve(answer as Answer<Results[Q["type"]]>);
      };
      const expire = (): void => {
        if (this.#settle !== settle) return;
        this.#kill();
        settle({
          error: `it was stopped after ${seconds} s. If it needs longer, raise its timeoutSeconds.`,
        });
      };
      // If it is we who were held up, the answer is waiting and is read first.
      const timer = setTimeout(() => setImmediate(expire), seconds * 1000);
      this.#settle = settle;
      this.#child.send(question);
    });
  }

  async stop(): Promise<void> {
    this.#child.ref();
    this.#kill();
    await this.#ended;
  }

  #kill(): void {
    const { pid } = this.#child;
    const wasAlive = this.#alive;
    this.#alive = false;
    if (!wasAlive || pid === undefined) return;
    try {
      process.kill(-pid, "SIGKILL");
    } catch {
      // The group is empty already, or the platform has no groups.
      this.#child.kill("SIGKILL");
    }
  }
}
