/**
 * A child process that runs a user's code, under a deadline for each question. It
 * leads a process group of its own, so the terminal's Ctrl-C does not reach it,
 * and one kill also stops whatever programs the code has started.
 */

import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { messageOf } from "../errors.ts";
import { nodeArguments } from "../package.ts";
import { type Answer, CHANNEL_FD, listen, send } from "./channel.ts";

interface HostOptions {
  /** The default is our own. */
  env?: NodeJS.ProcessEnv;
  /** Answers the child's `askParent`. */
  onQuestion?(question: unknown): Promise<unknown>;
}

const STDERR = 2;

/** The command for one of our modules that calls `serve`. */
export function nodeHost(module: string): string[] {
  return [process.execPath, ...nodeArguments(module)];
}

export class HostProcess {
  readonly #child: ChildProcess;
  readonly #channel: Socket;
  readonly #ended: Promise<void>;
  readonly #open = new Map<number, (answer: Answer) => void>();
  #asked = 0;
  #alive = true;

  /** The command is given our process id as its last argument. */
  constructor([program = "", ...args]: string[], options: HostOptions = {}) {
    this.#child = spawn(program, [...args, String(process.pid)], {
      // Our standard output is for results, so the child prints to our errors.
      stdio: ["ignore", STDERR, STDERR, "pipe"],
      detached: true,
      env: options.env,
    });
    this.#channel = this.#child.stdio[CHANNEL_FD] as Socket;
    listen(this.#channel, async ({ id, ...envelope }) => {
      if ("answer" in envelope) return this.#open.get(id)?.(envelope.answer);
      const answer = await options.onQuestion?.(envelope.question).then(
        (result) => ({ result }),
        (error) => ({ error: messageOf(error) }),
      );
      if (answer) send(this.#channel, { id, answer });
    });
    this.#ended = new Promise((resolve) => {
      const end = (error: string): void => {
        this.#kill({ error });
        resolve();
      };
      this.#child.on("error", ({ message }) =>
        end(`its process failed (${message}).`),
      );
      this.#child.on("exit", (code, signal) =>
        end(`its process ended with ${signal ?? `exit code ${code}`}.`),
      );
    });
    // Only an open question, through its timer, keeps this process running.
    this.#child.unref();
    this.#channel.unref();
  }

  get alive(): boolean {
    return this.#alive;
  }

  /** Never rejects. Several may be open. At a deadline the process is killed. */
  ask<Result>(question: unknown, seconds: number): Promise<Answer<Result>> {
    const id = this.#asked++;
    return new Promise((resolve) => {
      if (!this.#alive) {
        return resolve({ error: "its process has ended.", bystander: true });
      }
      const settle = (answer: Answer): void => {
        clearTimeout(timer);
        this.#open.delete(id);
        resolve(answer as Answer<Result>);
      };
      const expire = (): void => {
        if (!this.#open.has(id)) return;
        settle({
          error: `it was stopped after ${seconds} s. If it needs longer, raise its timeoutSeconds.`,
        });
        this.#kill({
          error: "it was stopped, because another call ran out of time.",
          bystander: true,
        });
      };
      send(this.#channel, { id, question });
      // If it is we who were held up, the answer is waiting and is read first.
      const timer = setTimeout(() => setImmediate(expire), seconds * 1000);
      this.#open.set(id, settle);
    });
  }

  async stop(): Promise<void> {
    this.#child.ref();
    this.#kill({ error: "it was stopped.", bystander: true });
    await this.#ended;
  }

  /** `answer` goes to the questions that are open. */
  #kill(answer: Answer): void {
    const { pid } = this.#child;
    const wasAlive = this.#alive;
    this.#alive = false;
    for (const settle of this.#open.values()) settle(answer);
    if (!wasAlive || pid === undefined) return;
    try {
      process.kill(-pid, "SIGKILL");
    } catch {
      // The group is empty already, or the platform has no groups.
      this.#child.kill("SIGKILL");
    }
  }
}
