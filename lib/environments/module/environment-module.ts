/**
 * A user's environment, as the worker sees it. Its episodes share one process, and
 * their calls overlap. So when that process hangs or dies, nobody knows whose call
 * did it: each open call is made again in a spare process, one at a time, and only
 * one that fails there too has failed. An episode gets its state into a new
 * process by a replay of its calls, so nothing is sampled again.
 */

import { isDeepStrictEqual } from "node:util";
import { CohortError, InputError, OutageError } from "../../errors.ts";
import type { Answer } from "../../plugins/channel.ts";
import { HostProcess, nodeHost } from "../../plugins/host-process.ts";
import { moduleFault } from "../../plugins/source.ts";
import { Slots } from "../../slots.ts";
import type { Instance, Means, OpenEnvironment, Setting } from "../instance.ts";
import type { Move, Question, RunQuestion } from "./host.ts";

/** Loading also starts Node and compiles, so it gets at least this long. */
const LOAD_SECONDS = 30;

interface ModuleSettings {
  path: string;
  timeoutSeconds: number;
  /** The process's variables. The default is our own. */
  env?: NodeJS.ProcessEnv;
}

interface Remote {
  id: number;
  run: Means["run"];
  /** The process that has its state. */
  host?: HostProcess;
  past: { move: Move; answer: Answer }[];
  /** From `run`. It says nothing of the environment, whatever that makes of it. */
  outage?: OutageError;
}

export class EnvironmentModule implements OpenEnvironment {
  rewards: string[] = [];
  readonly #settings: ModuleSettings;
  readonly #episodes = new Map<number, Remote>();
  readonly #hosts = new Map<
    "shared" | "spare",
    { host: HostProcess; loading: Promise<void> }
  >();
  readonly #spare = new Slots(1);
  #made = 0;
  #closed = false;

  private constructor(settings: ModuleSettings) {
    this.#settings = settings;
  }

  /** Rejects with an `InputError` if the module cannot be loaded. */
  static async open(settings: ModuleSettings): Promise<EnvironmentModule> {
    const module = new EnvironmentModule(settings);
    await module.#host("shared");
    return module;
  }

  instantiate(setting: Setting, { run }: Means): Instance {
    const episode: Remote = { id: this.#made++, run, past: [] };
    this.#episodes.set(episode.id, episode);
    return {
      reset: () => this.#make(episode, { type: "reset", setting }),
      step: (action) => this.#make(episode, { type: "step", action }),
      call: (call) => this.#make(episode, { type: "call", call }),
      close: async (): Promise<void> => {
        await this.#leave(episode);
        this.#episodes.delete(episode.id);
      },
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#hosts.values()].map(({ host }) => host.stop()));
  }

  async #make<Result>(episode: Remote, move: Move): Promise<Result> {
    let answer = await this.#ask(await this.#host("shared"), episode, move);
    if ("error" in answer && !episode.host?.alive) {
      answer = await this.#spare.use(async () =>
        this.#ask(await this.#host("spare"), episode, move),
      );
    }
    if (episode.outage) throw episode.outage;
    if ("error" in answer) throw new CohortError(answer.error);
    episode.past.push({ move, answer });
    return answer.result as Result;
  }

  async #ask(host: HostProcess, episode: Remote, move: Move): Promise<Answer> {
    if (episode.host !== host) {
      await this.#leave(episode);
      episode.host = host;
      for (const before of episode.past) {
        const answer = await this.#send(host, episode, before.move);
        if ("error" in answer) return answer;
        if (isDeepStrictEqual(answer, before.answer)) continue;
        return {
          error:
            "its process was lost, and the same calls then gave other results. Draw from the context's random.",
        };
      }
    }
    return this.#send(host, episode, move);
  }

  async #leave(episode: Remote): Promise<void> {
    const { host } = episode;
    if (host) await this.#send(host, episode, { type: "close" });
  }

  #send(host: HostProcess, { id }: Remote, move: Move): Promise<Answer> {
    const question: Question = { ...move, episode: id };
    return host.ask(question, this.#settings.timeoutSeconds);
  }

  /** A live process with the module in it. */
  async #host(role: "shared" | "spare"): Promise<HostProcess> {
    if (this.#closed) throw new OutageError("The environment was closed.");
    let entry = this.#hosts.get(role);
    if (!entry?.host.alive) {
      const fault = moduleFault(this.#settings.path);
      if (fault) throw unloadable(this.#settings.path, fault);
      const host = new HostProcess(nodeHost("lib/environments/module/host"), {
        env: this.#settings.env,
        onQuestion: (question) => this.#run(question as RunQuestion),
      });
      entry = { host, loading: this.#load(host) };
      this.#hosts.set(role, entry);
    }
    await entry.loading;
    return entry.host;
  }

  async #load(host: HostProcess): Promise<void> {
    const { path, timeoutSeconds } = this.#settings;
    const seconds = Math.max(timeoutSeconds, LOAD_SECONDS);
    const question: Question = { type: "load", path };
    const answer = await host.ask<string[]>(question, seconds);
    if ("error" in answer) {
      await host.stop();
      throw unloadable(path, answer.error);
    }
    this.rewards = answer.result;
  }

  async #run({ episode: id, program }: RunQuestion): Promise<unknown> {
    const episode = this.#episodes.get(id);
    if (!episode) throw new CohortError("the episode is over.");
    return episode.run(program).catch((error) => {
      if (error instanceof OutageError) episode.outage = error;
      throw error;
    });
  }
}

function unloadable(path: string, cause: string): InputError {
  return new InputError(`Cannot load the environment ${path}: ${cause}`);
}
