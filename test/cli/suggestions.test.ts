import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { expect, it } from "vitest";
import { commandLine } from "../../cli/terminal/command-line.ts";
import { packageRoot } from "../../lib/package.ts";

it("quotes words so that a shell gives them back", () => {
  const words = ["a=b", "it's", "$HOME `id`", "rewards=[a, b]", "", "~", "*"];
  const script = `cohort() { printf '%s\\n' "$@"; }; ${commandLine(words, {})}`;
  const output = execFileSync("sh", ["-c", script], { encoding: "utf8" });
  expect(output).toBe(`${words.join("\n")}\n`);
});

it.each([
  ["the clone's npm start", "start", "cohort-rl", packageRoot, "npm start --"],
  ["npx in a project", "npx", "theirs", dirname(packageRoot), "npx cohort"],
  ["a project's start", "start", "theirs", dirname(packageRoot), "npx cohort"],
  ["a project without it", "start", "theirs", "/elsewhere", "cohort"],
])("suggests a command that works after %s", (_, script, name, root, word) => {
  const variables = {
    npm_lifecycle_event: script,
    npm_package_name: name,
    npm_config_local_prefix: root,
  };
  expect(commandLine(["jobs"], variables)).toBe(`${word} jobs`);
});
