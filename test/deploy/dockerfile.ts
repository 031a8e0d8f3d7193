/**
 * Builds the Dockerfile's targets as folders, with no network. It refuses what it
 * does not know. What a step would download is this machine's copy.
 */

import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { HOST_RUNTIME, type Image, type Machine } from "./container.ts";
import { run } from "./network.ts";

/** The paths that `.dockerignore` lets into a build. */
export function contextPaths(): string[] {
  const [first, ...rest] = linesOf(".dockerignore");
  if (first !== "*" || rest.some((line) => !/^![\w./-]+$/.test(line))) {
    throw new Error(".dockerignore must be `*`, and then plain exceptions.");
  }
  return rest.map((line) => line.slice(1));
}

/** `plugins` is a folder of files to add to `deploy/plugins`. */
export function imageBuilder(machine: Machine, plugins: string) {
  const context = machine.newFolder();
  for (const path of contextPaths()) {
    fs.cpSync(path, join(context, path), { recursive: true });
  }
  fs.cpSync(plugins, join(context, "deploy/plugins"), { recursive: true });
  const stages = readStages();
  const built = new Map<string, Promise<Image>>();

  function build(target: string): Promise<Image> {
    if (!built.has(target)) built.set(target, buildStage(target));
    return built.get(target);
  }

  async function buildStage(name: string): Promise<Image> {
    const { from, steps } = stages.get(name);
    const parent = stages.has(from) ? await build(from) : machine.baseImage();
    const image = { ...structuredClone(parent), root: machine.newFolder() };
    await link(parent.root, image.root);
    for (const [instruction, text] of steps) {
      if (!INSTRUCTIONS[instruction]) throw new Error(`${instruction} is new.`);
      await INSTRUCTIONS[instruction](image, text);
    }
    return image;
  }

  const INSTRUCTIONS = {
    async COPY({ root, workdir }: Image, text: string) {
      const words = text.split(/\s+/);
      const target = join(root, resolve(workdir, words.pop()));
      const from = /^--from=(.+)/.exec(words[0]) && words.shift().slice(7);
      const origin = from ? (await build(from)).root : context;
      for (const word of words) await link(join(origin, word), target);
    },
    async RUN(image: Image, text: string) {
      const here = join(image.root, image.workdir);
      if (text.startsWith("npm ci ")) return installPackages(here, text);
      if (text.startsWith("cohort setup ")) await installRuntime(image, text);
      const shell = machine.inside({ image }, ["sh", "-c", text]);
      await run(["unshare", "--map-root-user", "--net", ...shell]);
    },
    ENV({ env }: Image, text: string) {
      const pairs = text.split(/\s+/).map((pair) => pair.split("="));
      Object.assign(env, Object.fromEntries(pairs));
    },
    WORKDIR: (image, workdir) => Object.assign(image, { workdir }),
    USER: (image, text) => Object.assign(image, { user: parseInt(text, 10) }),
    ENTRYPOINT: (image, text) =>
      Object.assign(image, { entrypoint: JSON.parse(text) }),
    CMD() {},
  };

  return build;
}

/** As COPY does: a file goes into the folder `target`, and so do a folder's contents. */
async function link(source: string, target: string) {
  const stats = fs.lstatSync(source);
  const folder = stats.isSymbolicLink() ? dirname(target) : target;
  fs.mkdirSync(folder, { recursive: true });
  const what = stats.isDirectory() ? `${source}/.` : source;
  await run(["cp", "-alf", what, folder]);
}

/** The lock file's packages, from this clone's. */
async function installPackages(folder: string, command: string) {
  const lock = fs.readFileSync(join(folder, "package-lock.json"), "utf8");
  const withDev = !command.includes("--omit=dev");
  const paths = Object.entries<{ dev?: boolean }>(JSON.parse(lock).packages)
    .filter(([path]) => path.lastIndexOf("node_modules/") === 0)
    .filter(([path, { dev }]) => (withDev || !dev) && fs.existsSync(path))
    .map(([path]) => path);
  const records = ["node_modules/.bin", "node_modules/.package-lock.json"];
  await run(["cp", "-al", "--parents", ...paths, ...records, folder]);
}

/** Built on this machine first, so that the step itself finds it whole. */
async function installRuntime({ root, env }: Image, command: string) {
  const [, ...words] = command.split(" ");
  await run([process.execPath, "dist/cli/main.js", ...words]);
  fs.symlinkSync(HOST_RUNTIME, join(root, env.COHORT_RUNTIME_DIR));
}

export function readStages() {
  const stages = new Map<string, { from: string; steps: string[][] }>();
  let steps: string[][] = [];
  for (const line of linesOf("Dockerfile")) {
    const [, from, name] = /^FROM (\S+) AS (\S+)$/.exec(line) ?? [];
    if (name) {
      steps = [];
      stages.set(name, { from, steps });
    } else steps.push(/^(\w+) (.*)/.exec(line).slice(1));
  }
  return stages;
}

function linesOf(file: string): string[] {
  const lines = fs
    .readFileSync(file, "utf8")
    .replaceAll("\\\n", "")
    .split("\n");
  return lines.filter((line) => line !== "" && !line.startsWith("#"));
}
