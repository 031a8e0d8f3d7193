/** The loggers beside real training, in `cohort train` and on a cluster. */

import fs from "node:fs";
import { afterAll, expect, test } from "vitest";
import { CohortClient } from "../../index.ts";
import { clusterFolder, terminate, toEnd } from "../cluster/services.ts";
import { JOB } from "../end-to-end/workspace.ts";
import { eventFile } from "./run.ts";
import { KEY, startWandb } from "./wandb-stand-in.ts";

const server = await startWandb();
afterAll(server.close);
const variables = {
  COHORT_REDIS_URL: "",
  NETRC: "absent",
  OPERATORS_KEY: KEY,
  WANDB_API_KEY: KEY,
  WANDB_BASE_URL: server.url,
  WANDB_MODE: "",
};
const { cohort, serve, json, lines, path, read, write, exists } =
  clusterFolder(variables);

const sets = (...options) => options.flatMap((option) => ["--set", option]);
const column = (name) => server.history().flatMap((row) => row[name] ?? []);
const eventsOf = (run) =>
  fs.readFileSync(eventFile(path(run)), "latin1").split("train/rewardEma")
    .length - 1;

test("a run outlasts a server that is down, and its resume sends every step once", async () => {
  const train = (steps) =>
    cohort(
      "train",
      "job.json",
      "--out",
      "run",
      "--resume",
      ...sets(
        `steps=${steps}`,
        "loggers.wandb=sums",
        "loggers.wandb.group=a",
        "loggers.tensorboard=true",
      ),
    );
  server.state.mode = "refusing";
  const down = await train(2);
  expect(down.code, down.stderr).toBe(0);
  expect(down.stderr.match(/Weights & Biases/g)).toHaveLength(1);
  expect(eventsOf("run")).toBe(2);

  server.state.mode = "up";
  expect((await train(2)).stderr).toContain("has finished");
  expect(column("train/step")).toEqual([1, 2]);

  expect((await train(4)).stderr).not.toContain("Weights & Biases");
  const metrics = lines("run/metrics.jsonl");
  expect(column("train/reward")).toEqual(metrics.map(({ reward }) => reward));
  expect(column("eval/step")).toEqual([0, 2, 4]);
  expect([...server.runs.values()]).toMatchObject([
    { project: "sums", groupName: "a", displayName: "run", exitcodes: [0, 0] },
  ]);
  expect(eventsOf("run")).toBe(4);
  expect(read("run/job.json")).not.toContain(KEY);
});

test("a missing key is refused before anything is written", async () => {
  variables.WANDB_API_KEY = "";
  const { code, stderr } = await cohort(
    "train",
    "job.json",
    "--out",
    "keyless",
    ...sets("loggers.wandb=true"),
  );
  expect(code).toBe(2);
  expect(stderr).toContain("Set WANDB_API_KEY");
  expect(exists("keyless")).toBe(false);
});

test("a cluster logs to the operator's server, and to no other", async () => {
  server.runs.clear();
  const wandb = { url: server.url, keyVariable: "OPERATORS_KEY" };
  write("servers.json", JSON.stringify({ wandb }));
  const all = await serve("all", "--servers-file", "servers.json");
  const client = new CohortClient({ url: all.url });
  const data = (await client.uploadDataset(path("rows.jsonl"))).path;
  const submit = (loggers) =>
    client.submit({ ...JOB, data, steps: 2, loggers });

  for (const other of [wandb, "elsewhere"]) {
    await expect(submit({ wandb: { server: other } })).rejects.toThrow(
      /loggers\.wandb\.server .*COHORT_SERVERS_FILE/,
    );
  }
  const job = await toEnd(
    client,
    await submit({ wandb: true, tensorboard: true }),
  );
  expect(job.state).toBe("succeeded");
  expect(column("train/step")).toEqual([1, 2]);
  expect([...server.runs.values()]).toMatchObject([
    { displayName: job.id, exitcodes: [0] },
  ]);
  await json("download", job.id, "--url", all.url, "--out", "copy");
  expect(eventsOf("copy")).toBe(2);
  await terminate(all);
});
