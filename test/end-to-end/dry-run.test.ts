import { expect, it } from "vitest";
import { dryRun } from "../../cli/local/dry-run.ts";
import { loadJob } from "../../lib/job/load.ts";
import { workspace } from "./workspace.ts";

const { path } = workspace();
const watch = { signal: new AbortController().signal, onEvent() {} };

it.each([
  [`eval.showcase.prompts=["${"x ".repeat(600)}"]`, /eval.showcase, prompt 1/],
  [`lora.from=${path("lost")}`, /lora.from: .*lost has no adapter_config.json/],
  [
    ["environment=calculator", "rewards=[{type: environment, name: luck}]"],
    /the environment's "luck"/,
  ],
])("a dry run refuses %s, as training would", async (settings, message) => {
  const job = loadJob(path("job.json"), ["rewards=[number]", settings].flat());
  await expect(dryRun(job, path("run"), false, watch)).rejects.toThrow(message);
});
