/** Redis, an API, a learner and a grader, which take jobs over REST. */

import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { abortable } from "../../lib/abortable.ts";
import { range } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import { type RedisServer, startRedis } from "../../test/redis.ts";
import { type Installation, ROWS } from "./installation.ts";
import { type LogLine, type Role, ServiceProcess } from "./service.ts";

export const GROUPS_A_STEP = 64;
export const REPLIES = 8;

export interface Workload {
  steps: number;
  /** In each reply. */
  tokens: number;
  maxStaleness: number;
  onStep?(step: number, job: string): void;
}

export interface Cluster {
  redis: RedisServer;
  services: Record<"api" | "learner" | "grader", ServiceProcess>;
  add(
    role: Role,
    count: number,
    variables?: Record<string, string>,
  ): Promise<ServiceProcess[]>;
  request(path: string, init?: RequestInit): Promise<Response>;
  /** Runs a job to its end, and gives the time of each step's end, in ms. */
  train(workload: Workload): Promise<number[]>;
}

export async function withCluster<Result>(
  installation: Installation,
  work: (cluster: Cluster) => Promise<Result>,
): Promise<Result> {
  const { folder, model, files } = installation;
  const redis = await startRedis();
  const data = await mkdtemp(join(folder, "data-"));
  const fault = new AbortController();
  // So that Ctrl-C, too, removes the logs, which come to hundreds of megabytes.
  const stop = (): void => fault.abort(new CohortError("Interrupted."));
  process.once("SIGINT", stop).once("SIGTERM", stop);
  const processes: ServiceProcess[] = [];
  const settings = {
    COHORT_PORT: "0",
    COHORT_REDIS_URL: redis.url,
    COHORT_DATA_DIR: data,
    COHORT_CACHE_DIR: join(folder, "cache"),
    COHORT_FILES_DIR: files,
    COHORT_MODELS: model,
    COHORT_REQUESTS_PER_MINUTE: "100000",
  };
  function start(role: Role, variables = {}): ServiceProcess {
    const service = new ServiceProcess(
      installation,
      role,
      { ...settings, ...variables },
      fault,
    );
    processes.push(service);
    return service;
  }
  const services = {
    api: start("api"),
    learner: start("learner"),
    grader: start("grader"),
  };

  async function add(
    role: Role,
    count: number,
    variables = {},
  ): Promise<ServiceProcess[]> {
    const added: ServiceProcess[] = [];
    // One by one, since a crowd that starts at once can time out on two cores.
    for (const _ of range(count)) {
      const service = start(role, variables);
      await service.listening;
      added.push(service);
    }
    return added;
  }

  async function request(path: string, init?: RequestInit): Promise<Response> {
    const { url } = await services.api.listening;
    const response = await fetch(`${url}/v1${path}`, init);
    if (response.ok) return response;
    throw new CohortError(
      `${path} gave ${response.status}: ${await response.text()}`,
    );
  }

  async function train({
    steps,
    tokens,
    maxStaleness,
    onStep,
  }: Workload): Promise<number[]> {
    const { log } = services.learner;
    const times: number[] = [];
    const hear = ({ time, step = 0, job = "" }: LogLine): void => {
      times.push(Date.parse(time));
      onStep?.(step, job);
    };
    log.on("Took a step", hear);
    const ended = once(log, "Finished the job");
    const job = {
      model,
      data: { train: ROWS },
      rewards: ["number"],
      steps,
      batch: { prompts: GROUPS_A_STEP, replies: REPLIES },
      sampling: { maxTokens: tokens },
      rollouts: { maxStaleness },
    };
    const headers = { "content-type": "application/json" };
    await request("/jobs", {
      method: "POST",
      headers,
      body: JSON.stringify(job),
    });
    await abortable(ended, fault.signal);
    log.off("Took a step", hear);
    return times;
  }

  try {
    await Promise.all(processes.map(({ listening }) => listening));
    return await work({ redis, services, add, request, train });
  } finally {
    process.off("SIGINT", stop).off("SIGTERM", stop);
    await Promise.all(processes.map((service) => service.kill()));
    await redis.stop();
    await rm(data, { recursive: true, force: true });
  }
}
