/** Keeps the environments that jobs name open between batches. */

import { show } from "../data/values.ts";
import { InputError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import type { Grader } from "../rewards/grading.ts";
import type { OpenEnvironment } from "./instance.ts";
import {
  isSandboxed,
  type Operator,
  openEnvironment,
  type Settings,
} from "./open.ts";

interface Entry {
  opening: Promise<OpenEnvironment>;
  users: number;
  quiet?: NodeJS.Timeout;
}

/** Long enough to outlast a step, since an environment may have models to load. */
const QUIET_MS = 600_000;
const MAX_IDLE = 4;

export class Environments {
  readonly #operator: Operator | undefined;
  /** By their settings. The most recently used comes last. */
  readonly #entries = new Map<string, Entry>();

  constructor(operator?: Operator) {
    this.#operator = operator;
  }

  /** Rejects with an `InputError` if the job's episodes cannot be played. */
  async check(job: Job, grader: Pick<Grader, "run">): Promise<void> {
    const { environment, rewards } = job;
    if (!environment) return;
    const names = await this.use(environment, async (open) => open.rewards);
    for (const { type, name } of rewards) {
      if (type !== "environment" || names.includes(name)) continue;
      throw new InputError(
        `rewards names the environment's ${show(name)}, but its rewards are: ${names.join(", ") || "none"}.`,
      );
    }
    await checkSandbox(job, grader);
  }

  async use<Result>(
    settings: Settings,
    work: (environment: OpenEnvironment) => Promise<Result>,
  ): Promise<Result> {
    const key = JSON.stringify(settings);
    const entry = this.#entries.get(key) ?? {
      opening: openEnvironment(settings, this.#operator),
      users: 0,
    };
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    clearTimeout(entry.quiet);
    entry.users++;
    const environment = await entry.opening.catch((error) => {
      if (this.#entries.get(key) === entry) this.#entries.delete(key);
      throw error;
    });
    try {
      return await work(environment);
    } finally {
      if (--entry.users === 0) this.#rest(key, entry);
    }
  }

  /** It does not wait for one that is opening, which is closed once it is open. */
  close(): void {
    for (const key of this.#entries.keys()) this.#drop(key);
  }

  #rest(key: string, entry: Entry): void {
    entry.quiet = setTimeout(() => this.#drop(key), QUIET_MS).unref();
    const idle = [...this.#entries].filter(([, { users }]) => users === 0);
    for (const [old] of idle.slice(0, -MAX_IDLE)) this.#drop(old);
  }

  #drop(key: string): void {
    const entry = this.#entries.get(key);
    this.#entries.delete(key);
    clearTimeout(entry?.quiet);
    entry?.opening.then((open) => open.close()).catch(() => {});
  }
}

/** Rejects with an `InputError` if the job's episodes need one, and there is none. */
export async function checkSandbox(
  { environment }: Job,
  grader: Pick<Grader, "run">,
): Promise<void> {
  if (environment && isSandboxed(environment)) {
    await grader.run({ language: "python", source: "" });
  }
}
