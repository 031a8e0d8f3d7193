import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { packageRoot } from "../../lib/package.ts";
import { folderWith } from "../job/scratch.ts";
import { checkMention, checkScript } from "./commands.ts";
import { FILES, PAGES, parsePage, read } from "./pages.ts";
import { beginsAsJob, checkOption, checkYaml } from "./yaml.ts";

/** These are written from the code, and have tests of their own. */
const GENERATED = /^docs\/reference\/(job|cli|rest)\.md$/;
const WRITTEN = PAGES.filter(({ path }) => !GENERATED.test(path));

/** Output and diagrams must not hide an example that another check is for. */
function checkText(text) {
  if (beginsAsJob(text) || /^(import|export|def) /m.test(text)) {
    throw new Error("Give this example its language.");
  }
  for (const line of text.match(/^(\$ )?(cohort|npm) .*/gm) ?? []) {
    checkScript(line);
  }
}

const CHECKS = {
  "": checkText,
  text: checkText,
  sh: checkScript,
  yaml: checkYaml,
  json: JSON.parse,
  python: (input) =>
    execFileSync("python3", ["-m", "ast"], { input, stdio: "pipe" }),
};

/** A worked example's page may quote its own files, which other tests run. */
function unquotedBlocks({ path, blocks }) {
  const beside = FILES.filter(
    (file) => dirname(file) === dirname(path) && !file.endsWith(".md"),
  );
  const files = path.startsWith("examples/") ? beside.map(read) : [];
  return blocks.filter(
    ({ language, text }) =>
      language === "sh" || !files.some((file) => file.includes(text)),
  );
}

/** Of every example but those in TypeScript, which are compiled together. */
function faultsOf(page) {
  const faults = [];
  const attempt = (check, text) => {
    try {
      check(text);
    } catch (error) {
      faults.push(`${text.split("\n")[0]}: ${error.message}`);
    }
  };
  for (const { language, text } of unquotedBlocks(page)) {
    if (language in CHECKS) attempt(CHECKS[language], text);
    else if (language !== "ts") faults.push(`Nothing checks ${language}.`);
  }
  for (const span of new Set(page.spans)) {
    attempt(checkMention, span);
    attempt(checkOption, span);
  }
  return faults;
}

test.each(WRITTEN)("every example in $path is valid", (page) => {
  expect(faultsOf(page)).toEqual([]);
});

describe("a faulty example is found", () => {
  const block = (language, text) => `\`\`\`${language}\n${text}\n\`\`\``;
  test.each([
    [block("yaml", "loss: { betta: 1 }"), "betta"],
    [block("yaml", "model: a/b\ndata: { limit: 1 }"), "data.train"],
    [block("yaml", "# servers.yaml\ngpus: { type: vllm }"), "entry 1"],
    [block("yaml", "# tokens.yaml\n- { team: a, role: boss }"), "role"],
    [block("sh", "id=$(A=1 cohort submit job.yaml \\\n --wach)"), "--wach"],
    [block("sh", "cd a && npm start -- trian job.yaml"), "trian"],
    [block("sh", "npm start train"), "needs --"],
    [block("sh", "cohort export run --out a --format onnx"), "onnx"],
    [block("sh", "cohort train"), "missing required argument"],
    [block("sh", "cohort train gsm8k/large"), "gsm8k/large"],
    [block("sh", "cohort train job.yaml --set steps=many"), "many"],
    [block("sh", "npm run chaoss"), "no script"],
    [block("sh", "npm run chaos -- --fault 3"), "no flag"],
    [block("json", "{ a: 1 }"), "JSON"],
    [block("python", "def reward(:"), "SyntaxError"],
    [block("text", "steps: 3"), "its language"],
    [block("yml", "steps: 3"), "Nothing checks"],
    ["    cohort report --pdf run", "--pdf"],
    ["Use `cohort train --fast`.", "--fast"],
    ["Set `loss: {type: ppo}`.", "ppo"],
    ["Raise `batch.size`.", "batch.size"],
  ])("%j", (markdown, fault) => {
    const [found, ...others] = faultsOf(parsePage("docs/a.md", markdown));
    expect([found?.replace(/^[^\n]*?: /, ""), others]).toEqual([
      expect.stringContaining(fault),
      [],
    ]);
  });
});

test("every TypeScript example type-checks against the built package", () => {
  const examples = WRITTEN.flatMap((page) =>
    unquotedBlocks(page)
      .filter(({ language }) => language === "ts")
      .map(({ text }, index) => [`${page.path}.${index + 1}.mts`, text]),
  );
  expect(examples.length).toBeGreaterThan(0);
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    types: ["node"],
    skipLibCheck: true,
    noEmit: true,
  };
  const folder = folderWith({
    ...Object.fromEntries(examples),
    "wrong.mts": `import { train } from "cohort-rl";
      await train({ extends: "quickstart" }, { folder: "runs" });`,
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  });
  const modules = join(folder, "node_modules");
  mkdirSync(modules);
  symlinkSync(packageRoot, join(modules, "cohort-rl"));
  for (const name of ["@types", "openai"]) {
    symlinkSync(join(packageRoot, "node_modules", name), join(modules, name));
  }
  const tsc = join(packageRoot, "node_modules/.bin/tsc");
  const { stdout } = spawnSync(tsc, { cwd: folder, encoding: "utf8" });
  expect(stdout.match(/^\S.*/gm)).toEqual([
    expect.stringMatching(/^wrong\.mts.*'folder'/),
  ]);
});
