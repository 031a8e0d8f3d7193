/**
 * Makes a clone runnable: installs its packages and compiles `dist`, each only if
 * it is out of date. Plain JavaScript, since it runs before anything is installed.
 */

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = dirname(dirname(fileURLToPath(import.meta.url)));

const STAMP = ".sources";

/** Exits the process if the clone cannot be made ready. */
export function ensureReady() {
  if (isInstalled() && isBuilt()) return;
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 12)) {
    fail(
      `Cohort needs Node.js 20.12 or later, and this is ${process.version}.`,
    );
  }
  // The kernel holds the lock on the folder, so a killed holder frees it.
  const free = spawnSync("flock", ["-n", root, "true"]);
  if (free.status === 1) console.error("Waiting for another set-up to finish");
  const update = [process.execPath, join(root, "scripts/update.mjs")];
  const status = run(free.error ? update : ["flock", root, ...update]);
  if (status !== 0) process.exit(status);
}

/** The caller holds the lock. */
export function update() {
  if (!isInstalled()) install();
  if (!isBuilt()) build();
}

/** npm writes its record last, so an interrupted install does not count. */
function isInstalled() {
  const record = "node_modules/.package-lock.json";
  if (!existsSync(join(root, record))) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson("package-lock.json").packages).every(
    ([path, { version, optional }]) =>
      path === "" ||
      (optional && !installed[path]) ||
      installed[path]?.version === version,
  );
}

function install() {
  // npm has linked the command to a clone that it is about to delete.
  if (process.env.npm_config_global && root.includes("/_cacache/tmp/")) {
    fail(
      'npm cannot install Cohort globally straight from git. Run "npm pack" with the same URL, then install that tarball globally.',
    );
  }
  console.error("Installing packages");
  const options = [
    ...["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"],
    // Under `npm install --global .`, it would inherit the flag.
    ...["--global=false", "--loglevel=error"],
  ];
  if (run(["npm", "ci", ...options]) !== 0) {
    fail(
      "Cannot install the packages. The first run needs the network and 300 MB of disk: see npm's message above, then run again.",
    );
  }
}

function isBuilt() {
  const stamp = join(root, "dist", STAMP);
  return existsSync(stamp) && readFileSync(stamp, "utf8") === sourcesHash();
}

/** Types are `npm run typecheck`'s job: an edit in progress can still be run. */
function build() {
  console.error("Compiling TypeScript");
  const hash = sourcesHash();
  const draft = join(root, "node_modules/.cache/dist");
  rmSync(draft, { recursive: true, force: true });
  const options = ["--noCheck", "--outDir", draft];
  if (run(["npm", "run", "--silent", "build", "--", ...options]) !== 0) {
    fail("Cannot compile the sources: see the messages above.");
  }
  chmodSync(join(draft, "cli/main.js"), 0o755);
  writeFileSync(join(draft, STAMP), hash);
  rmSync(join(root, "dist"), { recursive: true, force: true });
  renameSync(draft, join(root, "dist"));
}

function sourcesHash() {
  const { exclude = [] } = readJson("tsconfig.build.json");
  const sources = readJson("tsconfig.json")
    .include.filter((path) => !exclude.includes(path))
    .concat("web", "scripts/build.mjs")
    .flatMap(sourcesUnder);
  const settings = [
    "package-lock.json",
    "tsconfig.json",
    "tsconfig.build.json",
  ];
  const hash = createHash("sha256");
  for (const path of [...settings, ...sources.sort()]) {
    hash.update(`${path}\0`).update(readFileSync(join(root, path)));
  }
  return hash.digest("hex");
}

function sourcesUnder(path) {
  if (!existsSync(join(root, path))) return [];
  if (/\.(ts|mjs)$/.test(path)) return [path];
  return readdirSync(join(root, path), { recursive: true })
    .filter((name) => /(^|\/)\w[^/]*\.(tsx?|css|html|svg)$/.test(name))
    .map((name) => join(path, name));
}

/** All output goes to standard error, which leaves the command's own clean. */
function run([program, ...args]) {
  const options = { cwd: root, stdio: ["ignore", 2, 2] };
  const { status, error } = spawnSync(program, args, options);
  if (error) fail(`Cannot run ${program}: ${error.message}`);
  return status ?? 1;
}

function readJson(path) {
  return JSON.parse(readFileSync(join(root, path), "utf8"));
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
