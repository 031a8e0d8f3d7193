import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { packageRoot } from "../../lib/package.ts";
import { scratch } from "./scratch.ts";

const REPORT = `
  console.log(JSON.stringify([process.cwd(), ...process.argv.slice(2)]));`;

/** A clone with the real scripts, no packages, and `main` as its whole command. */
function clone(main: string) {
  const { scripts } = JSON.parse(
    readFileSync(join(packageRoot, "package.json"), "utf8"),
  );
  const build = `"${packageRoot}/node_modules/.bin/tsc" -p tsconfig.build.json`;
  const folder = scratch({
    "package.json": { type: "module", scripts: { ...scripts, build } },
    "package-lock.json": { packages: {} },
    "node_modules/.package-lock.json": { packages: {} },
    "tsconfig.json": { compilerOptions: { rootDir: "." }, include: ["cli"] },
    "tsconfig.build.json": { extends: "./tsconfig.json" },
    "cli/main.ts": main,
    "cli/signals.ts": readFileSync(join(packageRoot, "cli/signals.ts"), "utf8"),
  });
  cpSync(join(packageRoot, "scripts"), join(folder, "scripts"), {
    recursive: true,
  });
  return realpathSync(folder);
}

function start(cwd: string, ...args: string[]) {
  const command = ["start", "--silent", "--", ...args];
  const child = spawn("npm", command, { cwd, detached: true });
  const done = Promise.all([text(child.stdout), text(child.stderr)]);
  return { child, done };
}

test("it trains the quickstart, and compiles only after an edit", async () => {
  const folder = clone(REPORT);
  const report = `${JSON.stringify([folder, "train", "quickstart"])}\n`;
  expect(await start(folder).done).toEqual([report, "Compiling TypeScript\n"]);
  expect(await start(folder).done).toEqual([report, ""]);
  writeFileSync(join(folder, "cli/main.ts"), 'console.log("edited");');
  expect((await start(folder).done)[0]).toBe("edited\n");
});

test("two starts at once compile once, each with its own folder and arguments", async () => {
  const folder = clone(REPORT);
  const inner = join(folder, "cli");
  const [first, second] = await Promise.all([
    start(inner, "train", "my job.yaml").done,
    start(folder, "--help").done,
  ]);
  expect(JSON.parse(first[0])).toEqual([inner, "train", "my job.yaml"]);
  expect(JSON.parse(second[0])).toEqual([folder, "--help"]);
  expect((first[1] + second[1]).match(/Compiling/g)).toHaveLength(1);
});

test.each([
  ["a terminal sends it, to the whole group", -1],
  ["a supervisor sends it, to npm alone", 1],
])("Ctrl-C counts once when %s", async (_, sign) => {
  const { child, done } = start(
    clone(`
      import { onStopSignal } from "./signals.js";
      const alive = setTimeout(() => {}, 60_000);
      onStopSignal({
        first() {
          console.log("interrupted");
          setTimeout(() => clearTimeout(alive), 1000);
        },
        second: () => console.log("interrupted again"),
      });
      console.log("ready");`),
  );
  await once(child.stdout, "readable");
  process.kill(sign * Number(child.pid), "SIGINT");
  expect((await done)[0]).toBe("ready\ninterrupted\n");
});
