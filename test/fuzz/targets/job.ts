/** Job files, of which one that loads must load again as it is stored; and TRL's configs. */

import assert from "node:assert";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileLayer } from "../../../lib/job/file.ts";
import { loadJob, resolveJob } from "../../../lib/job/load.ts";
import { recipeFile, recipeNames } from "../../../lib/job/recipes.ts";
import { fromTrl } from "../../../lib/job/trl/convert.ts";
import { defineTarget } from "../target.ts";

const SHORT_FORMS = `extends: quickstart
model: ./model
data: { train: [a.csv, "hub:a/b"], heldOut: 0.1, maxPromptTokens: { percentile: 90 } }
rewards: [number, r.py:brief, &r { type: regex, pattern: '\\d' }, { <<: *r, name: b }]
environment: ./game.ts
loss: gspo
lora: { targets: [q_proj] }
eval: { every: 5, passAt: 1 }
loggers: { tensorboard: true, wandb: sums }
`;

const TRL = `model_name_or_path: a/b
datasets: [{ path: a/b, fraction: 0.5 }, { path: json, data_files: c.jsonl }]
reward_funcs: [accuracy_reward, scores.exact]
reward_weights: [1, 0.5]
generation_kwargs: { stop: [a] }
use_peft: yes
lora_target_modules: [q_proj]
use_vllm: true
num_generations: 4
steps_per_generation: 2
eval_strategy: steps
report_to: [wandb]
`;

export default defineTarget({
  seeds: () => [
    ...recipeNames()
      .filter((name) => !name.includes("/"))
      .map((name) => ({ "job.yaml": readFileSync(recipeFile(name)) })),
    { "job.yaml": SHORT_FORMS },
    { "job.yaml": JSON.stringify(loadJob("quickstart")) },
    { "trl.yaml": TRL },
    { "trl.yaml": TRL },
  ],
  words: ["&a ", "*a", "<<: ", "? ", "- ", "---\n", "!!binary ", ".nan", "~"],
  quickCases: 100,
  run(folder) {
    const trl = join(folder, "trl.yaml");
    if (existsSync(trl)) return fromTrl(fileLayer(trl));
    const stored = JSON.stringify(loadJob(join(folder, "job.yaml")));
    const again = resolveJob(JSON.parse(stored), "/");
    assert.deepEqual(JSON.parse(JSON.stringify(again)), JSON.parse(stored));
  },
});
