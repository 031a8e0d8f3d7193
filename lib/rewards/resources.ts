/** What a grader keeps between calls: processes, the sandbox, and turns at servers. */

import { CohortError } from "../errors.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { localServers, type Servers } from "../servers/registry.ts";
import { Slots } from "../slots.ts";
import { RewardProcess } from "./hosts/reward-process.ts";

export interface GraderOptions {
  /** The variables of the plug-ins' processes. The default is our own. */
  env?: NodeJS.ProcessEnv;
  /** The default is any URL, and the names in COHORT_SERVERS_FILE. */
  servers?: Servers;
  /** `bubblewrap` or `none`. The default is COHORT_SANDBOX, or else the first. */
  sandbox?: string;
}

export class Resources {
  readonly sandbox: Sandbox;
  readonly #options: GraderOptions;
  readonly #processes = new Map<string, RewardProcess>();
  readonly #slots = new Map<string, Slots>();
  readonly #closing = new AbortController();
  #servers: Servers | undefined;

  constructor(options: GraderOptions) {
    this.#options = options;
    this.#servers = options.servers;
    this.sandbox = new Sandbox(options.sandbox);
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  get servers(): Servers {
    this.#servers ??= localServers();
    return this.#servers;
  }

  process(key: string, command: () => string[]): RewardProcess {
    this.closed.throwIfAborted();
    const found =
      this.#processes.get(key) ?? new RewardProcess(command, this.#options.env);
    this.#processes.set(key, found);
    return found;
  }

  /** Shared by the jobs that ask as much of one server. */
  slots(url: string, count: number): Slots {
    const key = `${count} ${url}`;
    const found = this.#slots.get(key) ?? new Slots(count);
    this.#slots.set(key, found);
    return found;
  }

  async close(): Promise<void> {
    this.#closing.abort(new CohortError("The grader was closed."));
    const open = [this.sandbox, ...this.#processes.values()];
    await Promise.all(open.map((one) => one.close()));
  }
}
