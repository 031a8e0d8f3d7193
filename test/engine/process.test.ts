import {
  copyFileSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startEngine } from "../../lib/engine/start.ts";
import { InputError } from "../../lib/errors.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";

const folder = join(import.meta.dirname, "../fixtures/models/llama");
const options = { folder, precision: "bf16", longestSequence: 512 };
const long = [
  {
    promptIds: [1, 2, 3],
    seeds: [1, 2, 3],
    temperature: 1,
    maxTokens: 500,
    stopIds: [],
  },
];

const children = () =>
  readFileSync(`/proc/self/task/${process.pid}/children`, "utf8")
    .split(" ")
    .filter(Boolean)
    .map(Number);

async function start(plan) {
  const others = children();
  const engine = await startEngine({ ...options, plan });
  onTestFinished(() => engine.close());
  return { engine, pid: children().find((pid) => !others.includes(pid)) };
}

test("other calls are answered while a batch is sampled", async () => {
  const { engine } = await start();
  const sampling = engine.sample(null, long);
  expect((await engine.usage()).tokens.sampled).toBeLessThan(1000);
  await sampling;
  expect((await engine.usage()).tokens.sampled).toBeGreaterThan(1000);
});

test("1 thread and 31 give the same replies, and the same gradient but for rounding", async () => {
  const adapter = initialAdapter(
    readArchitecture(folder),
    { rank: 4, alpha: 8 },
    0,
  );
  const results = [];
  for (const threads of [1, 31]) {
    const { engine } = await start({ threads });
    const [samples] = await engine.sample(null, [
      { ...long[0], maxTokens: 90 },
    ]);
    const sequences = samples.map(({ ids }) => ({
      ids: [1, 2, 3, ...ids],
      mask: [0, 0, 0, ...ids.map(() => 1)],
    }));
    const trainer = await engine.startTraining(adapter);
    await trainer.backward(sequences, 1, ({ logprobs }) => logprobs);
    results.push({
      ids: samples.map(({ ids }) => ids),
      gradient: (await trainer.gradient())[0],
    });
  }
  const [one, many] = results;
  expect(many.ids).toEqual(one.ids);
  const difference = one.gradient.map((value, i) => value - many.gradient[i]);
  expect(Math.hypot(...difference) / Math.hypot(...one.gradient)).toBeLessThan(
    2 ** -8,
  );
});

test("closing rejects the calls in progress and leaves no process", async () => {
  const { engine, pid } = await start();
  const rejected = expect(engine.sample(null, long)).rejects.toThrow(
    "was closed",
  );
  await engine.close();
  await rejected;
  expect(children()).not.toContain(pid);
});

test("an engine that is killed says what to change, to this call and later ones", async () => {
  const { engine, pid } = await start();
  const sampling = engine.sample(null, long);
  process.kill(pid, "SIGKILL");
  await expect(sampling).rejects.toThrow(/lack of memory.*microBatchTokens/);
  await expect(engine.usage()).rejects.toThrow("lack of memory");
});

test("weights that do not fit the config are the user's error, named", async () => {
  const copy = mkdtempSync(join(tmpdir(), "cohort-"));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  const config = JSON.parse(readFileSync(join(folder, "config.json"), "utf8"));
  writeFileSync(
    join(copy, "config.json"),
    JSON.stringify({ ...config, num_hidden_layers: 3 }),
  );
  copyFileSync(
    join(folder, "model.safetensors"),
    join(copy, "model.safetensors"),
  );
  const error = await startEngine({ ...options, folder: copy }).catch(
    (error) => error,
  );
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain("model.layers.2.");
});
