/**
 * One of the cluster's services: a real process, started again whenever it ends.
 * It reaches Redis, and others reach its gRPC port, through proxies of its own.
 */

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createInterface } from "node:readline";
import { TcpProxy } from "./proxy.ts";
import { until } from "./waiting.ts";

/** The service listens on 127.0.0.1, and its proxy on the same port here. */
const ADVERTISED = "127.0.0.2";
const PRELOAD = new URL("preload.mjs", import.meta.url).href;
const ENDINGS = ["Finished the job", "Gave the job back", "The job failed"];

export class Service {
  /** Set while it listens and has not been told to end. */
  url = null;
  /** A learner's `{ job, epoch, step, saved }`, by its log. */
  line = null;
  redisProxy;
  grpcProxy = null;
  #setting;
  #child;
  #ending = false;
  #closed = false;

  /** `setting` has `main`, `logFile`, `environment()`, `onLog` and `onProblem`. */
  constructor(kind, name, setting) {
    this.kind = kind;
    this.name = name;
    this.#setting = setting;
  }

  get pid() {
    return this.#child.pid;
  }

  async start(redisPort) {
    this.redisProxy = new TcpProxy(redisPort);
    const port = await this.redisProxy.listen();
    this.#spawn(`redis://127.0.0.1:${port}`);
  }

  /** Gives the exit code. The next process is by then on its way. */
  async end(signal) {
    const child = this.#child;
    this.#ending = true;
    this.url = null;
    child.kill(signal);
    await until(`${this.name} to end`, () => this.#child !== child);
    return child.exitCode;
  }

  /** Its engine and reward processes end with it. */
  close() {
    this.#closed = true;
    this.#child?.kill("SIGKILL");
    this.redisProxy?.close();
    this.grpcProxy?.close();
  }

  #spawn(redisUrl) {
    const { main, logFile, environment, onProblem } = this.#setting;
    const args = ["--import", PRELOAD, main, "serve", this.kind];
    const env = {
      ...environment(),
      COHORT_PORT: "0",
      COHORT_REDIS_URL: redisUrl,
      COHORT_ADVERTISE_HOST: ADVERTISED,
    };
    const child = spawn(process.execPath, args, { env });
    this.#child = child;
    this.#ending = false;
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (text) => {
        if (this.#closed) return;
        fs.appendFileSync(logFile, `${this.name} ${text}\n`);
        if (child === this.#child && text.startsWith('{"level"'))
          this.#hear(text);
      });
    }
    once(child, "exit").then(([code, signal]) => {
      if (this.#closed) return;
      if (!this.#ending) {
        onProblem(`${this.name} ended by itself, with ${signal ?? code}`);
      }
      this.grpcProxy?.close();
      this.url = this.line = this.grpcProxy = null;
      this.#spawn(redisUrl);
    });
  }

  #hear(text) {
    // A kill can cut the last line short.
    if (!text.endsWith("}")) return;
    const entry = JSON.parse(text);
    const { msg, job, epoch, step } = entry;
    if (msg === "Listening") this.#listen(entry);
    if (msg === "Took a job") this.line = { job, epoch, step: 0, saved: null };
    if (msg === "Took a step") this.line.step = step;
    if (msg === "Saved a checkpoint") this.line.saved = step;
    if (ENDINGS.includes(msg)) this.line = null;
    this.#setting.onLog(entry, text, this);
  }

  #listen({ url, grpcAddress }) {
    if (this.#ending) return;
    this.url = url;
    if (!grpcAddress) return;
    const port = Number(grpcAddress.split(":")[1]);
    this.grpcProxy = new TcpProxy(port, { http2: this.kind === "learner" });
    this.grpcProxy
      .listen(ADVERTISED, port)
      .catch((error) => this.#setting.onProblem(error.message));
  }
}
