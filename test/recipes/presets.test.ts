import { expect, test } from "vitest";
import { parse } from "yaml";
import { loadJob, resolveJob } from "../../lib/job/load.ts";
import { recipeNames, withPreset } from "../../lib/job/recipes.ts";
import { workspace } from "../end-to-end/workspace.ts";

const { cohort, json } = workspace();

test.each([
  ["gsm8k", "qwen/Qwen2-1.5B-Instruct"],
  ["arithmetic", "Qwen/Qwen3-0.6B"],
  ["dapo-math", "unsloth/Qwen3-4B-Base"],
  ["negotiation", "unsloth/Qwen2.5-3B-Instruct-bnb-4bit"],
])(
  "%s trains %s, and its small preset SmolLM2 on the same rewards",
  (name, model) => {
    const [recipe, small] = [loadJob(name), loadJob(withPreset(name, "small"))];
    expect(recipe.model.name).toBe(model);
    expect(small.model.name).toBe("HuggingFaceTB/SmolLM2-135M-Instruct");
    expect(small.rewards).toEqual(recipe.rewards);
  },
);

test("a job extends a preset, which changes only what it names", () => {
  const job = resolveJob({ extends: "arithmetic/full", seed: 1 }, ".");
  expect(job).toMatchObject({ steps: 2500, seed: 1, loss: { beta: 0.05 } });
  expect(job.data.train).toMatchObject({
    seed: 42,
    options: { rows: 4000, largest: 99 },
  });
  expect(loadJob("gsm8k/muon").optimizer).toMatchObject({
    type: "muon",
    learningRate: 1e-5,
    adamw: { learningRate: null, betas: [0.9, 0.95] },
  });
});

test("a wrong preset is answered with the right ones", () => {
  expect(() => withPreset("gsm8k", "tiny")).toThrow(
    "It has muon, small, sums.",
  );
  expect(() => withPreset("quickstart", "small")).toThrow("It has none.");
  expect(() => withPreset("package.json", "small")).toThrow(
    "extends: RECIPE/PRESET",
  );
  expect(() => loadJob("gsm8k/tiny")).toThrow("gsm8k, gsm8k/muon, gsm8k/small");
  expect(() => resolveJob({ extends: "gsm8k/../gsm8k" }, ".")).toThrow(
    "must name a recipe",
  );
});

test("cohort recipes describes each, and prints one as a job file", async () => {
  const listed = await json("recipes");
  expect(listed.map(({ name }) => name)).toEqual(recipeNames());
  expect(
    listed.filter(({ description }) => !description.endsWith(".")),
  ).toEqual([]);
  const { stdout } = await cohort("recipes", "dapo-math/small");
  expect(resolveJob(parse(stdout), ".")).toEqual(loadJob("dapo-math/small"));
  expect(await cohort("recipes", "gsm")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("The recipes are: quickstart, arithmetic"),
  });
});

test("the reward checks run without the model", async () => {
  const { code, stdout, stderr } = await cohort(
    ...["train", "negotiation", "--preset", "small", "--check-rewards"],
    ...["--set", "model=./absent"],
  );
  expect(code).toBe(0);
  expect(stdout + stderr).toMatch(/broadcast +-0.82/);
});
