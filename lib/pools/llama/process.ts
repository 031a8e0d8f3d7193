/** One llama-server, with one set of weights. It cannot outlive this process. */

import { type ChildProcess, spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "undici";
import { CrashError, InputError } from "../../errors.ts";
import { Slots } from "../../slots.ts";
import { Connection } from "../connection.ts";
import type { Room } from "./room.ts";
import type { LlamaSettings } from "./settings.ts";

export interface Launch extends Room {
  /** For messages. */
  label: string;
  settings: LlamaSettings;
  socket: string;
  model: string;
  adapter: string | null;
}

const POLL_MS = 25;
/** Linux has room for this many bytes in a socket's path. */
const LONGEST_SOCKET = 107;
const LOG_CHARACTERS = 8000;
/** What `setpriv` exits with when it cannot run the program. */
const NOT_RUN = [126, 127];

export class LlamaProcess {
  readonly launch: Launch;
  readonly connection: Connection;
  /** A request waits here for room, since a wait on the server would time out. */
  readonly slots: Slots;
  /** Why it has ended, or null while it runs. */
  end: string | null = null;
  readonly #child: ChildProcess;
  readonly #dispatcher: Agent;
  readonly #ended: Promise<void>;
  #log = "";

  constructor(launch: Launch) {
    const { label, settings, socket } = launch;
    if (Buffer.byteLength(socket) > LONGEST_SOCKET) {
      throw new InputError(
        `The socket of ${label} would be ${socket}, which is too long. Set TMPDIR to a shorter path.`,
      );
    }
    this.launch = launch;
    this.slots = new Slots(launch.slots);
    rmSync(socket, { force: true });
    // The kernel kills it when its parent dies, even of SIGKILL.
    const command = ["--pdeathsig", "KILL", "--", settings.program];
    this.#child = spawn("setpriv", [...command, ...flagsOf(launch)], {
      env: environment(),
      stdio: ["ignore", "ignore", "pipe"],
      // Its own process group, so that Ctrl-C reaches only the parent.
      detached: true,
    });
    this.#child.stderr?.setEncoding("utf8").on("data", (text) => {
      this.#log = `${this.#log}${text}`.slice(-LOG_CHARACTERS);
    });
    this.#ended = new Promise((resolve) => {
      this.#child.on("error", ({ message }) => {
        this.end ??= `could not be started (${message}). It needs setpriv, from util-linux`;
      });
      this.#child.on("close", (code, signal) => {
        this.end ??= this.#explain(code, signal);
        resolve();
      });
    });
    // It sends no headers until it has computed the prompt.
    this.#dispatcher = new Agent({
      connect: { socketPath: socket },
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    const server = {
      label,
      url: "http://llama-server",
      key: null,
      dispatcher: this.#dispatcher,
    };
    this.connection = new Connection(server);
  }

  /** Waits while it loads, which for a large model may be minutes. */
  async ready(): Promise<void> {
    while (!(await this.connection.healthy())) {
      if (this.end) {
        // An exit code means that it found fault with how it was started.
        const Fault = this.#child.signalCode ? CrashError : InputError;
        throw new Fault(`The server of ${this.launch.label} ${this.end}.`);
      }
      await sleep(POLL_MS);
    }
  }

  /** It has nothing to save, so it is not asked first. */
  async stop(): Promise<void> {
    const { pid } = this.#child;
    try {
      // The whole group, in case the program is a script around the server.
      if (pid && !this.end) process.kill(-pid, "SIGKILL");
    } catch {
      // It has only just ended.
    }
    await Promise.all([this.#ended, this.#dispatcher.destroy()]);
  }

  #explain(code: number | null, signal: string | null): string {
    const lines = this.#log.split("\n").filter((line) => line.trim() !== "");
    if (code !== null && NOT_RUN.includes(code)) {
      return `could not be started (${lines.at(-1)}). Install llama.cpp, or set the pool's program to its llama-server`;
    }
    const faults = lines.filter((line) => /error|fail|assert/i.test(line));
    const said = faults.slice(0, 3).join(" ").replace(/\.$/, "");
    const how = signal ? `was killed by ${signal}` : `exited with ${code}`;
    const advice = /SIGKILL|alloc|out of memory/i.test(how + said)
      ? ". If memory ran out, lower the pool's cacheTokens or set its dtype to bfloat16"
      : "";
    return `${how}${said && `: ${said}`}${advice}`;
  }
}

function flagsOf(launch: Launch): string[] {
  const { threads, args } = launch.settings;
  return [
    ...["--host", launch.socket, "--model", launch.model],
    ...(launch.adapter ? ["--lora", launch.adapter] : []),
    // In one cache, a group's replies share their prompt and any slots make a batch.
    ...["--parallel", launch.slots, "--kv-unified", "--no-context-shift"],
    ...["--ctx-size", launch.slots * launch.slotTokens],
    ...(threads ? ["--threads", threads] : []),
    // Its copy of old prompts would take up to 8 GiB, and lasts only one version.
    ...["--cache-ram", 0, "--no-warmup", "--log-verbosity", 1],
    // The vocabulary is no use for chats, and no template is looked at.
    ...["--no-jinja", "--chat-template", "chatml"],
    ...args,
  ].map(String);
}

/** Each of its flags has a variable, which would act where we give no flag. */
function environment(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith("LLAMA_")),
  );
}
