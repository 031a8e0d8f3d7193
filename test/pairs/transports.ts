/** Runs a job as a user would: with `cohort train`, or on a cluster of four processes. */

import { rmSync } from "node:fs";
import { afterAll, expect } from "vitest";
import { CohortClient } from "../../index.ts";
import {
  newestCheckpoint,
  readCheckpoint,
} from "../../lib/runs/checkpoints.ts";
import { versionOf } from "../../services/learner/step-lines.ts";
import { clusterFolder, toEnd, until } from "../cluster/services.ts";
import { scratch, startStandIn } from "../pools/servers.ts";
import { findProgram } from "../programs.ts";
import { startRedis } from "../redis.ts";
import { jobOf } from "./features.ts";

/** Leaves no group flat. It waits from the version that a file `hold` names. */
const NOISE = `
import pathlib, time, zlib
here = pathlib.Path(__file__).parent

def held(version):
    try:
        return version >= int((here / "hold").read_text())
    except FileNotFoundError:
        return False

def reward(completion_ids, trainer_state, **_):
    while held(trainer_state.global_step):
        (here / "held").touch()
        time.sleep(0.02)
    return [
        (zlib.crc32(str(ids).encode()) % 100 + 0.1 * index) / 101
        for index, ids in enumerate(completion_ids)
    ]
`;
const AGAIN = `export default { create: () => ({ reset() {}, step: () => ({ observation: "again" }) }) };`;

const variables = { COHORT_SERVERS_FILE: "servers.json" };
export const home = clusterFolder(variables);
home.write("plugins/noise.py", NOISE);
home.write("plugins/again.mjs", AGAIN);

export const standIns = {
  vllm: await startStandIn("vllm"),
  sglang: await startStandIn("sglang"),
};
afterAll(() => Promise.all(Object.values(standIns).map((one) => one.kill())));
const program = await findProgram("llama-server", "llama.cpp=*=cpu*");
const pools = { "llama.cpp": { type: "llama.cpp", program, threads: 1 } };
for (const [type, { url }] of Object.entries(standIns)) {
  pools[type] = { type, servers: [url], folder: scratch() };
}
home.write("servers.json", JSON.stringify(pools));

/** Holds the job after its first step of GRPO, or else after SFT, and breaks it off. */
async function interrupt(job, { start, folder, breakOff }) {
  const version = (job.sft?.steps ?? 0) + Math.min(job.steps, 1);
  home.write("plugins/hold", String(version));
  try {
    const { ended } = await start();
    const held = until(() => {
      expect(home.exists("plugins/held")).toBe(true);
      const saved = newestCheckpoint(home.path(folder()), null);
      const { state } = readCheckpoint(saved);
      expect(versionOf(state)).toBeGreaterThanOrEqual(version);
    });
    const early = await Promise.race([held, ended]);
    if (early) throw new Error(`It ended early: ${JSON.stringify(early)}`);
    await breakOff();
  } finally {
    for (const name of ["hold", "held"]) {
      rmSync(home.path("plugins", name), { force: true });
    }
  }
}

let runs = 0;

async function inMemory(row) {
  const plugin = (name) => `plugins/${name}`;
  const job = jobOf(row, { rows: "rows.jsonl", plugin });
  const folder = `run-${++runs}`;
  home.write(`${folder}.json`, JSON.stringify(job));
  const train = () =>
    home.start("train", `${folder}.json`, "--out", folder, "--resume");
  if (row.resume !== "unbroken") {
    let first: ReturnType<typeof train>;
    await interrupt(job, {
      start: () => (first = train()),
      folder: () => folder,
      breakOff() {
        process.kill(first.pid, row.resume === "killed" ? "SIGKILL" : "SIGINT");
        return first.ended;
      },
    });
  }
  const { code, stderr } = await train().ended;
  if (code !== 0 && code !== 2) throw new Error(stderr);
  return { job, folder, refusal: code === 2 ? stderr : null };
}

const serve = (name) => home.serve(name, "--lease-seconds", "6");

async function startCluster() {
  const redis = await startRedis();
  stopRedis = redis.stop;
  variables.COHORT_REDIS_URL = redis.url;
  const [api, learner] = await Promise.all(
    ["api", "learner", "rollout-worker", "grader"].map(serve),
  );
  const client = new CohortClient({ url: api.url });
  const { path } = await client.uploadDataset(home.path("rows.jsonl"));
  return { client, learner, rows: path };
}

let starting: ReturnType<typeof startCluster> | undefined;
let stopRedis = async () => {};
afterAll(() => stopRedis());

async function onCluster(row) {
  starting ??= startCluster();
  const cluster = await starting;
  const { client, rows } = cluster;
  const job = jobOf(row, { rows, plugin: (name) => name });
  let id: string;
  const folder = () => `store/jobs/${id}/run`;
  async function start() {
    ({ id } = await client.submit(job));
    return { ended: toEnd(client, { id }) };
  }
  const breakOff = {
    async stopped() {
      await client.pause(id);
      await until(async () =>
        expect(await client.getJob(id)).toMatchObject({ learner: null }),
      );
      await client.resume(id);
    },
    async killed() {
      process.kill(cluster.learner.pid, "SIGKILL");
      cluster.learner = await serve("learner");
    },
  }[row.resume];

  try {
    if (breakOff) await interrupt(job, { start, folder, breakOff });
    else ({ id } = await client.submit(job));
  } catch (error) {
    if (error.status !== 400 && error.status !== 422) throw error;
    return { job, folder: null, refusal: error.message };
  }
  const { state, error } = await toEnd(client, { id });
  return { job, folder: folder(), refusal: state === "failed" ? error : null };
}

/** Gives the job, its run folder, and the message if it was refused. */
export function run(row) {
  return row.transport === "memory" ? inMemory(row) : onCluster(row);
}
