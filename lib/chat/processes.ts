/**
 * The API's end: a process for each job that is being chatted with, started by the
 * first chat and stopped when it has been idle or its room is needed.
 */

import { randomUUID } from "node:crypto";
import { OutageError } from "../errors.ts";
import { HostProcess, nodeHost } from "../plugins/host-process.ts";
import { type LiveParts, liveAnswers } from "./live.ts";
import {
  type Begun,
  type ChatOrder,
  ChatRefusal,
  type LiveQuestion,
  type Outcome,
  type Piece,
  type Question,
} from "./protocol.ts";

export interface ChatSettings {
  /** The most jobs whose models are loaded at once. The default is 2. */
  models?: number;
  /** For each. The default is every core. */
  threads?: number;
  /** The default is 300. */
  idleSeconds?: number;
}

export interface Chat extends Begun {
  /** Empty once every choice has ended. */
  next(): Promise<Piece[]>;
  /** Call it once, and not while `next` is running. Never rejects. */
  end(): Promise<void>;
}

interface Loaded {
  host: HostProcess;
  opened: Promise<unknown>;
  chats: number;
  idle?: NodeJS.Timeout;
}

/** Opening may download the model, and beginning may fetch all its weights. */
const DEADLINES = { open: 1800, begin: 900, next: 600, end: 600 };

export class ChatProcesses {
  readonly #settings: ChatSettings;
  /** By run folder. The most recently used comes last. */
  readonly #loaded = new Map<string, Loaded>();
  #closed = false;

  constructor(settings: ChatSettings) {
    this.#settings = settings;
  }

  async begin(run: string, live: LiveParts, order: ChatOrder): Promise<Chat> {
    const loaded = this.#take(run, live);
    const chat = randomUUID();
    try {
      await loaded.opened;
      const question = { type: "begin", chat, order } as const;
      return {
        ...(await ask<Begun>(loaded.host, question)),
        next: () => ask(loaded.host, { type: "next", chat }),
        end: async () => {
          await ask(loaded.host, { type: "end", chat }).catch(() => {});
          this.#giveBack(run, loaded);
        },
      };
    } catch (error) {
      this.#giveBack(run, loaded);
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#loaded.keys()].map((run) => this.#stop(run)));
  }

  #take(run: string, live: LiveParts): Loaded {
    if (this.#closed) throw new OutageError("The API is stopping.");
    for (const [other, { host }] of this.#loaded) {
      if (!host.alive) void this.#stop(other);
    }
    const loaded = this.#loaded.get(run) ?? this.#start(run, live);
    this.#loaded.delete(run);
    this.#loaded.set(run, loaded);
    clearTimeout(loaded.idle);
    loaded.chats++;
    return loaded;
  }

  #start(run: string, live: LiveParts): Loaded {
    const { models = 2, threads } = this.#settings;
    if (this.#loaded.size >= models) {
      const idle = [...this.#loaded].find(([, { chats }]) => chats === 0);
      if (!idle) {
        throw new ChatRefusal(
          "busy",
          "Other jobs' models fill this API, and each is answering. Try again shortly.",
        );
      }
      void this.#stop(idle[0]);
    }
    const answer = liveAnswers(live);
    const host = new HostProcess(nodeHost("lib/chat/main"), {
      onQuestion: (question) => answer(question as LiveQuestion),
    });
    const opened = ask(host, { type: "open", run, threads });
    opened.catch(() => host.stop());
    return { host, opened, chats: 0 };
  }

  #giveBack(run: string, loaded: Loaded): void {
    if (--loaded.chats > 0 || this.#loaded.get(run) !== loaded) return;
    const { idleSeconds = 300 } = this.#settings;
    loaded.idle = setTimeout(() => this.#stop(run), 1000 * idleSeconds).unref();
  }

  async #stop(run: string): Promise<void> {
    const loaded = this.#loaded.get(run);
    this.#loaded.delete(run);
    clearTimeout(loaded?.idle);
    await loaded?.host.stop();
  }
}

/** After a failure the process is stopped, so the next chat has a sound engine. */
async function ask<Result>(
  host: HostProcess,
  question: Question,
): Promise<Result> {
  const seconds = DEADLINES[question.type];
  const answer = await host.ask<Outcome<Result>>(question, seconds);
  if ("error" in answer) {
    await host.stop();
    throw new OutageError(`The job's model did not answer: ${answer.error}`);
  }
  if ("value" in answer.result) return answer.result.value;
  const { reason, message, field } = answer.result.refusal;
  throw new ChatRefusal(reason, message, field);
}
