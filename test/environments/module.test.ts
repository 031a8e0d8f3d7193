/** A user's environment, in its own process. */

import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Environments } from "../../lib/environments/environments.ts";
import { admitJob } from "../../lib/job/admission.ts";
import { jobSchema } from "../../lib/job/schema.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { NO_SERVERS } from "../../lib/servers/registry.ts";
import { folderWith } from "../job/scratch.ts";
import { model } from "../transport/weights-contract.ts";
import { named, play, scriptedEngine } from "./harness.ts";

const tokenizer = loadTokenizer(model("qwen3").folder);
const JOB = {
  model: "org/model",
  data: { train: { type: "generator", name: "small-sums" } },
};

/** Counts its steps in its own state. Episodes 1 to 3 go wrong at their second. */
const COUNTER = `
export default {
  rewards: ["count"],
  create({ index, options, run }) {
    let count = 0;
    return {
      reset() {},
      async step() {
        count += options.by;
        if (count === 2 * options.by) {
          if (index === 1) for (;;);
          if (index === 2) process.exit(3);
          if (index === 3) null.board;
        }
        if (count < 3 * options.by) return { observation: "more" };
        const { stdout } = await run({ language: "python", source: "print(" + count + ")" });
        return { done: true, rewards: { count: Number(stdout) } };
      },
    };
  },
};`;

test("an episode that hangs, exits or throws fails alone, and the others keep their state", async () => {
  const path = join(folderWith({ "counter.mjs": COUNTER }), "counter.mjs");
  const engine = scriptedEngine(tokenizer, () => "a");
  const [{ replies }] = await play({
    engine,
    tokenizer,
    environment: { path, options: { by: 7 }, timeoutSeconds: 2, maxTries: 1 },
    rewards: named("count"),
    replies: 5,
  });
  expect(replies.map(({ grade }) => grade.error ?? grade.reward)).toEqual([
    21,
    expect.stringContaining("stopped after 2 s"),
    expect.stringContaining("exit code 3"),
    expect.stringMatching(/TypeError.*\(counter.mjs, line 13\)/),
    21,
  ]);
  expect(engine.calls.map(({ length }) => length)).toEqual([5, 5, 2]);
});

test.each([
  ["missing.ts", /missing.ts: there is no such file/],
  ["game.py", /must be a TypeScript or JavaScript file/],
  ["reward.mjs", /must have `create`, `tools` or both/],
  ["tool.mjs", /the parameters of the tool "f" are not a JSON Schema/],
  [
    "counter.mjs",
    /names the environment's "cuont", but its rewards are: count/,
  ],
])("%s is refused before the first step", async (name, message) => {
  const folder = folderWith({
    "game.py": "",
    "reward.mjs": "export default () => 1;",
    "tool.mjs": `export default { tools: [{ name: "f", description: "", parameters: { type: "str" }, call() {} }] };`,
    "counter.mjs": COUNTER,
  });
  const environments = new Environments();
  onTestFinished(() => environments.close());
  const environment = join(folder, name);
  const job = jobSchema.parse({ ...JOB, environment, rewards: named("cuont") });
  await expect(environments.check(job)).rejects.toThrow(message);
});

test("a cluster takes only the modules, servers and models that its operator has registered", async () => {
  const folder = folderWith({ "plugins/in.mjs": COUNTER, "out.mjs": COUNTER });
  const pluginsFolder = join(folder, "plugins");
  const registry = { dataFolder: folder, pluginsFolder, models: ["org/*"] };
  const admit = (environment) =>
    admitJob({ ...JOB, environment }, "lab", registry);
  const teaching = (teacher) => () =>
    admit({
      type: "recipe",
      name: "stop-or-continue",
      options: { teachers: ["test", teacher] },
    });

  expect(admit("in.mjs").environment.path).toBe("in.mjs");
  expect(() => admit("../out.mjs")).toThrow(
    /environment.path .* not a plug-in/,
  );
  expect(teaching({ type: "local", model: "org/coder" })).not.toThrow();
  expect(teaching({ type: "local", model: folder })).toThrow(
    /teachers.1.model .* does not admit/,
  );
  expect(teaching({ type: "server", server: "coder", model: "m" })).toThrow(
    /teachers.1.server is "coder", which is not in/,
  );
  expect(teaching({ type: "local", model: "org/coder", modle: 1 })).toThrow(
    /modle/,
  );

  const worker = new Environments({ pluginsFolder, servers: NO_SERVERS });
  const job = jobSchema.parse({ ...JOB, environment: join(folder, "out.mjs") });
  await expect(worker.check(job)).rejects.toThrow(/COHORT_PLUGINS_DIR/);
});
