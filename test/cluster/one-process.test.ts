import { beforeAll, describe, expect, test } from "vitest";
import { CohortClient } from "../../index.ts";
import { AMPLE_REPLIES, JOB } from "../end-to-end/workspace.ts";
import { serve as listen } from "../setup/server.ts";
import { clusterFolder, mean, terminate, toEnd } from "./services.ts";

const variables = { COHORT_REDIS_URL: "", COHORT_URL: "" };
const { serve, cohort, json, lines, write, path, exists } =
  clusterFolder(variables);

describe("serve all, with no Redis", () => {
  let all: Awaited<ReturnType<typeof serve>>;
  let client: CohortClient;
  beforeAll(async () => {
    all = await serve("all");
    variables.COHORT_URL = all.url;
    client = new CohortClient({ url: all.url });
  });

  async function uploaded(rows) {
    write("mine.jsonl", rows);
    const data = (await client.uploadDataset(path("mine.jsonl"))).path;
    return { ...JOB, data };
  }

  test("trains a submitted job, whose reward rises", async () => {
    const { code, stdout, stderr } = await cohort(
      ...["submit", "job.json", "--watch"],
      ...["--set", `batch.replies=${AMPLE_REPLIES}`],
      // A finding counts groups, and four a step are too few for it to be sure.
      ...["--set", "batch.prompts=12"],
    );
    expect(code, stderr).toBe(0);
    expect(stderr.match(/^step +\d+\/10 /gm)).toHaveLength(10);
    expect(stdout).toMatch(/Accuracy +[\d.]+% before, [\d.]+% after/);
    await json("download", stdout.split("\n")[0], "--out", "run");
    const rewards = lines("run/metrics.jsonl").map(({ reward }) => reward);
    expect(mean(rewards.slice(0, 2))).toBeLessThan(0.35);
    expect(mean(rewards.slice(-2))).toBeGreaterThan(0.8);

    // A random model seldom ends a reply.
    expect(stderr).toMatch(/^Warning .*\[replies-cut-off\]$/m);
    expect(stdout).toContain("replies-cut-off");
    const [{ waitSeconds, sampleSeconds }] = lines("run/metrics.jsonl");
    expect(waitSeconds).toBe(sampleSeconds);
  });

  test("a reward that always throws fails its job early, with the message", async () => {
    const words = ["--set", "rewards=./throws.ts", "--set", "data.eval=null"];
    const { code, stdout, stderr } = await cohort(
      ...["submit", "job.json", ...words, "--watch", "--json"],
    );
    expect(code).toBe(1);
    expect(stderr).toMatch(
      /error: .* failed: The reward failed.*no such column/s,
    );
    expect(JSON.parse(stdout)).toMatchObject({ state: "failed", step: 0 });
  });

  test("a bad row fails its job with its file and line", async () => {
    const job = await uploaded('{"prompt": "1 + 1"}\n{"prompt": \n');
    const { state, error } = await toEnd(client, await client.submit(job));
    expect(state).toBe("failed");
    expect(error).toMatch(/^mine.jsonl, line 2/);
  });

  test("SIGTERM ends it cleanly", async () => {
    expect(await terminate(all)).toMatchObject({ code: 0, stderr: "" });
  });
});

// An address kept for documentation, so nothing could listen there by mistake.
test.each([
  ["api", "--tokens-file"],
  ["all", "--tokens-file"],
  ["learner", "--grpc-token"],
  ["grader", "--grpc-token"],
])("%s will not listen beyond loopback without %s", async (name, flag) => {
  const redis = await listen(() => {});
  const { code, stdout, stderr } = await cohort(
    ...["serve", name, "--host", "192.0.2.1", "--port", "0"],
    ...[
      "--data-dir",
      "unused",
      "--redis-url",
      redis.url.replace("http", "redis"),
    ],
  );
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain(flag);
  expect(exists("unused")).toBe(false);
});
