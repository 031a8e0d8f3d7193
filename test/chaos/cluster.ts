/** Redis and the services, with their run store, all under one scratch folder. */

import fs from "node:fs";
import { join } from "node:path";
import { range } from "../../lib/arrays.ts";
import { cacheFolder } from "../../lib/setup/cache.ts";
import { startRedis } from "../redis.ts";
import { shimDisk, tmpfsDisk } from "./disk.ts";
import { Jobs, MODEL, writeJobFiles } from "./jobs.ts";
import { copyProduct } from "./product.ts";
import { Service } from "./service.ts";
import { until } from "./waiting.ts";

export const LEASE_MS = 2000;

const REPLICAS = { api: 1, learner: 2, "rollout-worker": 2, grader: 2 };

export class Cluster {
  services = [];
  /** What went wrong outside the run store. */
  problems = [];
  /** Counted from the services' logs. */
  steps = 0;
  fullDiskReports = 0;
  /** A fault may listen to the logs too. */
  onLog = null;
  redis;
  #folder;
  #starts = 0;

  constructor(folder, { seed, disk, without, jobSteps }) {
    this.#folder = folder;
    this.main = copyProduct(this.#made("product"), without);
    this.store = this.#made("store");
    this.control = this.#made("control");
    this.disk =
      disk === "tmpfs" ? tmpfsDisk(this.store) : shimDisk(this.control);
    this.jobs = new Jobs(this, seed, jobSteps);
    writeJobFiles(this.#made("files"));
  }

  async start() {
    this.redis = await startRedis();
    const setting = {
      main: this.main,
      logFile: join(this.#folder, "services.log"),
      environment: () => this.#environment(),
      onProblem: (text) => this.problems.push(text),
      onLog: (entry, text, service) => {
        this.onLog?.(entry, service);
        if (entry.msg === "Took a step") this.steps++;
        if (text.includes("ENOSPC")) this.fullDiskReports++;
      },
    };
    this.services = Object.entries(REPLICAS).flatMap(([kind, count]) =>
      range(count).map((i) => new Service(kind, `${kind}-${i + 1}`, setting)),
    );
    await Promise.all(this.services.map((one) => one.start(this.redis.port)));
    await until("the services to listen", () => {
      if (this.problems.length > 0) throw new Error("A service did not start.");
      return this.services.every(({ url }) => url);
    });
  }

  /** Those of that kind that are up. */
  up(kind) {
    return this.services.filter((one) => one.kind === kind && one.url);
  }

  /** Beside the services' own lines. */
  note(text) {
    const line = `chaos ${new Date().toISOString()} ${text}\n`;
    fs.appendFileSync(join(this.#folder, "services.log"), line);
  }

  async close() {
    for (const service of this.services) service.close();
    await this.redis?.stop();
  }

  #made(...names) {
    fs.mkdirSync(join(this.#folder, ...names), { recursive: true });
    return join(this.#folder, ...names);
  }

  #environment() {
    // Each process starts without the base model, and shares only the runtime.
    const cache = this.#made("caches", String(++this.#starts));
    fs.symlinkSync(join(cacheFolder(), "runtime"), join(cache, "runtime"));
    const inherited = Object.entries(process.env).filter(
      ([name]) => !name.startsWith("COHORT_"),
    );
    return {
      ...Object.fromEntries(inherited),
      CHAOS_CONTROL: this.control,
      COHORT_CACHE_DIR: cache,
      COHORT_DATA_DIR: this.store,
      COHORT_FILES_DIR: join(this.#folder, "files"),
      COHORT_PLUGINS_DIR: join(this.#folder, "files"),
      COHORT_MODELS: MODEL,
      COHORT_LEASE_SECONDS: String(LEASE_MS / 1000),
      COHORT_THREADS: "1",
    };
  }
}
