/** `serve all --gpus` and `doctor`, with a real Redis and a stand-in for nvidia-smi. */

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { pino } from "pino";
import { afterAll, expect, test, vi } from "vitest";
import { rolesOf } from "../../cli/serve/gpu-roles.ts";
import { supervise } from "../../cli/serve/supervisor.ts";
import { CohortClient } from "../../index.ts";
import { allGone } from "../end-to-end/workspace.ts";
import { startRedis } from "../redis.ts";
import { H100, nvidiaSmi, uuidOf } from "../setup/nvidia-smi.ts";
import { clusterFolder, terminate, until } from "./services.ts";

const smi = nvidiaSmi();
smi.answer([H100, H100, H100, { ...H100, compute_cap: "6.1" }, H100]);
vi.stubEnv("PATH", smi.PATH).stubEnv("CUDA_VISIBLE_DEVICES", "0,1,2,3");
const { serve, cohort, write } = clusterFolder({});
const redis = await startRedis();
afterAll(() => redis.stop());

const roles = (flags, settings = {}) =>
  rolesOf(
    { services: ["api", "grader"], redisUrl: redis.url, ...settings },
    flags,
  )
    .map(({ service, gpu }) => `${service} ${gpu.index}`)
    .join(", ");

test.each([
  [{ gpus: "2, 0,1" }, "learner 2, rollout-worker 0, rollout-worker 1"],
  [{ gpus: "0,1,2", learners: 2 }, "learner 0, learner 1, rollout-worker 2"],
  [{ gpus: uuidOf(1) }, "learner 1, rollout-worker 1"],
])("%j gives %s", (flags, expected) => {
  expect(roles(flags)).toBe(expected);
});

test.each([
  [{ gpus: "4" }, {}, "not in CUDA_VISIBLE_DEVICES"],
  [{ gpus: "0,5" }, {}, 'names "5", but this machine has GPU 0'],
  [{ gpus: "0,0" }, {}, "names a GPU twice"],
  [{ gpus: "3" }, {}, "compute capability 6.1"],
  [{ gpus: "0", learners: 2 }, {}, "fewer GPUs"],
  [{ gpus: "0", device: "cpu" }, {}, "cannot go with --device"],
  [{ gpus: "0" }, { redisUrl: null }, "Set --redis-url"],
  [{ gpus: "0" }, { services: ["learner"] }, "CUDA_VISIBLE_DEVICES"],
])("%j with %j is refused", (flags, settings, message) => {
  expect(() => roles(flags, settings)).toThrow(message);
});

async function serveOnGpus() {
  const flags = ["--gpus", "2,0", "--device", "auto", "--redis-url", redis.url];
  const all = await serve("all", ...flags);
  const listening = (count) =>
    until(() => expect(all.said("Listening")).toHaveLength(count));
  await listening(3);
  const pids = () =>
    all.said("Started a process").map(({ childPid }) => childPid);
  return { ...all, listening, pids };
}

test("each GPU has a process, which is restarted if it dies and drained before the API", async () => {
  const all = await serveOnGpus();
  const gpuOf = (pid) =>
    /CUDA_VISIBLE_DEVICES=(.*?)\0/.exec(
      readFileSync(`/proc/${pid}/environ`, "utf8"),
    )[1];
  expect(all.pids().map(gpuOf)).toEqual([uuidOf(2), uuidOf(0)]);
  const cluster = JSON.stringify(
    await new CohortClient({ url: all.url }).getCluster(),
  );
  for (const service of ["learner", "rollout-worker", "grader"]) {
    expect(cluster).toContain(`"${service}-`);
  }

  process.kill(all.pids()[1], "SIGKILL");
  await all.listening(4);
  expect(gpuOf(all.pids()[2])).toBe(uuidOf(0));

  expect((await terminate(all)).code).toBe(0);
  const stopped = all.said("Stopped").map(({ service }) => service);
  expect(stopped.toSorted()).toEqual(["all", "learner", "rollout-worker"]);
  expect(stopped.at(-1)).toBe("all");
});

test("no process keeps a GPU after its supervisor is killed", async () => {
  const all = await serveOnGpus();
  process.kill(all.pid, "SIGKILL");
  await all.ended;
  await allGone(all.pids());
  expect(all.said("Stopped")).toHaveLength(2);
});

test.each([
  [1, 5],
  [2, 1],
])(
  "a child that keeps ending with %i is given up after %i starts",
  async (code, starts) => {
    const lines = [];
    const log = pino({}, { write: (line) => lines.push(JSON.parse(line).msg) });
    const child = {
      name: "learner",
      arguments: ["-e", `process.exit(${code})`],
    };
    await expect(
      supervise(child, { restartMs: 1 }, log, new AbortController().signal),
    ).rejects.toThrow(
      `The learner cannot run: it ended with exit code ${code}`,
    );
    expect(lines.filter((line) => line === "Started a process")).toHaveLength(
      starts,
    );
  },
);

test("doctor passes a sound CPU and Redis, and says how to mend each server", async () => {
  const server = createServer((request, reply) => {
    reply.statusCode = request.url.startsWith("/locked") ? 401 : 200;
    reply.setHeader("content-type", "application/json");
    reply.end(JSON.stringify({ data: [{ id: "m", max_model_len: 64 }] }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const servers = {
    judge: url,
    teacher: `${url}/locked`,
    own: { type: "llama.cpp", program: "./absent" },
    sound: { type: "vllm", servers: [url], folder: "." },
    faulty: { type: "vllm", servers: [url, `${url}/locked`], folder: "absent" },
  };
  write("servers.json", JSON.stringify(servers));
  const { code, stdout } = await cohort(
    ...["doctor", "--json", "--redis-url", redis.url],
    ...["--servers-file", "servers.json"],
  ).finally(() => server.close());
  const { ok, checks } = JSON.parse(stdout);
  expect([code, ok]).toEqual([1, false]);
  expect(
    checks
      .filter(({ name }) => name !== "sandbox")
      .map(({ name, status }) => `${name} ${status}`),
  ).toEqual([
    ...["driver skipped", "device ok", "runtime ok", "parity ok", "redis ok"],
    ...[
      "servers ok",
      "server ok",
      "server failed",
      "pool failed",
      "pool ok",
      "pool failed",
    ],
  ]);
  expect(checks.at(-1).detail).toMatch(
    /server 2.*its key.\n.*cannot be written/,
  );
});

test("doctor says why the GPU that it is asked for cannot be used", async () => {
  smi.answer([{ ...H100, driver_version: "470.82.01" }]);
  const { code, stdout } = await cohort("doctor", "--device", "gpu");
  expect(code).toBe(1);
  expect(stdout).toMatch(/failed +device +.*too old.*Update it to 525/);
  expect(stdout).toMatch(/skipped +parity +It needs the device/);
});
