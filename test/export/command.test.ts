/** Train, export, load in another process. */

import { cpSync, renameSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { JOB, workspace } from "../end-to-end/workspace.ts";
import { absoluteErrors } from "../oracle/compare.ts";
import { replySequence } from "../oracle/reference.ts";
import { withLlamaServer } from "./llama-server.ts";

const { cohort, json, write, read, path, exists, lines } = workspace();

beforeAll(async () => {
  cpSync(JOB.model, path("base"), { recursive: true });
  const job = {
    ...JOB,
    model: "./base",
    steps: 3,
    precision: "float32",
    lora: null,
    optimizer: { learningRate: 0.002 },
    checkpoint: { every: 1, keep: 3, best: true },
  };
  write("job.json", JSON.stringify(job));
  await json("train", "job.json", "--out", "run");
});

const exportTo = (out, from, format, ...more) =>
  json("export", from, "--format", format, "--out", out, ...more);

test("llama.cpp gives the last policy's log-probs, and not the base's", async () => {
  const { promptIds, replies } = await json(
    ...["generate", "--model", "run", "--prompt", "1 + 1", "--max-tokens", "8"],
  );
  const [{ ids, logprobs }] = replies;
  async function error(from) {
    const { folder } = await exportTo(`${from}-gguf`, from, "gguf");
    const found = await withLlamaServer(
      ["-m", `${folder}/model.gguf`],
      (server) =>
        server.logprobs(replySequence(promptIds, ids), { vocab: 277 }),
    );
    return absoluteErrors(found, logprobs).largest;
  }
  expect(await error("run")).toBeLessThan(1e-4);
  expect(await error("base")).toBeGreaterThan(0.1);
  const accuracy = (100 * lines("run/evals.jsonl").at(-1).accuracy).toFixed(1);
  expect(read("run-gguf/README.md")).toContain(`| Step 3 | ${accuracy}% (`);
});

test("a checkpoint's card claims no later result, and a base that moved can be named", async () => {
  renameSync(path("base"), path("moved"));
  const words = ["run/checkpoints/step-000001", "--format", "merged"];
  words.push("--out", "early", "--dtype", "float16", "--no-compare");
  const refused = await cohort("export", ...words);
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--model"),
  });
  expect(exists("early")).toBe(false);

  const { stdout } = await cohort("export", ...words, "--model", "moved");
  expect(stdout).toMatch(/^Exported step 1 to early, in float16/);
  expect(stdout).toMatch(/Rounding put [\d.]+% of the changed weights back/);
  expect(JSON.parse(read("early/config.json")).dtype).toBe("float16");
  expect(read("early/README.md")).toContain("were not evaluated");
  expect(read("early/README.md")).not.toContain("Step 3");
});

test.each([
  [["run", "--format", "peft"], "has no adapter"],
  [["rnu", "--format", "gguf"], 'no folder "rnu"'],
])("export %j is refused", async (words, cause) => {
  const { code, stderr } = await cohort("export", ...words, "--out", "none");
  expect({ code, made: exists("none") }).toEqual({ code: 2, made: false });
  expect(stderr).toContain(cause);
});
