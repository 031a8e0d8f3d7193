/** One process of the benchmark's cluster, heard through its JSON log. */

import { type ChildProcess, fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import type { Service } from "../../lib/transport/transport.ts";
import type { Installation } from "./installation.ts";

export type Role = Service | "feeder" | "crowd";

export interface Memory {
  resident: number;
  /** The heap and buffers after a collection, or what Redis has allocated. */
  live: number;
}

export interface LogLine {
  level: string;
  time: string;
  msg: string;
  url?: string;
  job?: string;
  step?: number;
}

export class ServiceProcess {
  /** Emits each line under its `msg`. */
  readonly log = new EventEmitter<Record<string, [LogLine]>>();
  readonly listening: Promise<LogLine>;
  readonly #child: ChildProcess;
  readonly #fault: AbortController;

  /** A warning or an exit aborts `fault`: no figure comes from a cluster in trouble. */
  constructor(
    { dist, nodeFlags }: Installation,
    role: Role,
    variables: Record<string, string>,
    fault: AbortController,
  ) {
    const [file, args] =
      role === "feeder" || role === "crowd"
        ? [`bench/cluster/${role}.js`, []]
        : ["cli/main.js", ["serve", role]];
    const inherited = Object.entries(process.env).filter(
      ([name]) => !name.startsWith("COHORT_"),
    );
    this.#fault = fault;
    this.#child = fork(join(dist, file), args, {
      execArgv: [
        ...nodeFlags,
        "--expose-gc",
        "--import",
        join(dist, "bench/cluster/probe.js"),
      ],
      env: {
        ...Object.fromEntries(inherited),
        ...variables,
        BENCH_PARENT: String(process.pid),
      },
      stdio: ["ignore", "pipe", "inherit", "ipc"],
    });
    const fail = (what: string): void =>
      fault.abort(new CohortError(`The benchmark's ${role} ${what}`));
    this.#child.on("exit", (code, signal) =>
      fail(`ended with ${code ?? signal}.`),
    );
    this.#child.on("error", ({ message }) => fail(`failed: ${message}`));
    createInterface(this.#child.stdout as Readable).on("line", (text) => {
      const line: LogLine = JSON.parse(text);
      if (line.level === "info") this.log.emit(line.msg, line);
      else fail(`logged ${text}`);
    });
    const listening = abortable(once(this.log, "Listening"), fault.signal);
    this.listening = listening.then(([line]) => line);
  }

  get pid(): number {
    return this.#child.pid as number;
  }

  async memory(): Promise<Memory> {
    this.#child.send("memory");
    const [memory] = await abortable(
      once(this.#child, "message"),
      this.#fault.signal,
    );
    return memory;
  }

  /** Has a crowd start more workers. */
  async grow(count: number): Promise<void> {
    const grown = abortable(once(this.log, "Grown"), this.#fault.signal);
    this.#child.send(count);
    await grown;
  }

  async kill(): Promise<void> {
    if (this.#child.kill("SIGKILL")) await once(this.#child, "exit");
  }
}

/** User and system time, which Linux gives in hundredths of a second. */
export function cpuSeconds(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return (Number(at(fields, 11)) + Number(at(fields, 12))) / 100;
}
