/** An operator's site: the images with two plug-ins, a network, and a user's job. */

import fs from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { vi } from "vitest";
import { ZipFile } from "yazl";
import { range } from "../../lib/arrays.ts";
import { descendants } from "../end-to-end/workspace.ts";
import { type Container, createMachine, type Mount } from "./container.ts";
import { imageBuilder } from "./dockerfile.ts";
import { createNetwork, type Host, run } from "./network.ts";

export const SET_UP_MS = 900_000;
export const PROMPTS = 24;

const WHEEL = "letters-1.0-py3-none-any.whl";
const WHEEL_FILES = {
  "letters.py": "def share(text): return sum(map(str.isalpha, text)) / 24",
  "letters-1.0.dist-info/METADATA":
    "Metadata-Version: 2.1\nName: letters\nVersion: 1.0",
  "letters-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
  "letters-1.0.dist-info/RECORD": "",
};
const PLUGINS = {
  "requirements.txt": `./${WHEEL}`,
  "spelling.py":
    "from letters import share\ndef reward(completions, **_): return [share(text) for text in completions]",
  "brevity.ts":
    "export default ({ reply }: { reply: string }) => -reply.length",
};
const JOB = {
  model: "tiny/llama",
  data: "rows.jsonl",
  rewards: ["spelling.py", "brevity.ts", "code"],
  steps: 2,
  batch: { prompts: PROMPTS, replies: 2 },
  sampling: { maxTokens: 4 },
};
const ROWS = range(PROMPTS).map((i) => ({
  prompt: `${i}`,
  test: "assert f()",
}));

/** The images of other makers, by the program that each starts. Grafana is not here. */
const PROGRAMS = { redis: "redis-server", "prom/prometheus": "prometheus" };

export const until = (check) =>
  vi.waitFor(check, { timeout: 240_000, interval: 1000 });

export type Site = Awaited<ReturnType<typeof createSite>>;

export async function createSite() {
  const machine = await createMachine();
  const network = await createNetwork();
  const plugins = machine.newFolder({ ...PLUGINS, [WHEEL]: await wheel() });
  const build = imageBuilder(machine, plugins);
  const hosts = join(machine.newFolder(), "hosts");
  fs.writeFileSync(hosts, "127.0.0.1 localhost\n");
  const volumes = new Map([["model-cache", cacheWithModel(machine)]]);

  function command(host: Host, container: Container, words: string[]) {
    const named = { source: hosts, target: "/etc/hosts", readOnly: true };
    const mounts = [named, ...(container.mounts ?? [])];
    return [...host.enter, ...machine.inside({ ...container, mounts }, words)];
  }

  return {
    network,
    build,
    newFolder: machine.newFolder,
    otherImage: (name: string) =>
      machine.baseImage(PROGRAMS[name.split(":")[0]]),
    name: ({ address }: Host, ...names: string[]) =>
      fs.appendFileSync(hosts, `${address} ${names.join(" ")}\n`),
    volume(name: string): string {
      if (!volumes.has(name)) volumes.set(name, machine.newFolder());
      return volumes.get(name);
    },
    start(host: Host, container: Container, words: string[]) {
      const started = network.start(command(host, container, words));
      return {
        ...started,
        /** Waits for the probe to pass. A failure shows the container's log. */
        async passes(probe: () => Promise<unknown>) {
          const { child, output } = started;
          const isOver = () => child.exitCode !== null;
          await until(() => isOver() || probe()).catch((error) => {
            throw new Error(`${error}\n${output()}`);
          });
          if (isOver()) throw new Error(`It has exited.\n${output()}`);
        },
        exec: (words: string[]) => run(command(host, container, words)),
        /** Sends SIGTERM to its entry point, and gives the exit code. */
        stop() {
          const [, entryPoint] = descendants(started.child.pid);
          process.kill(entryPoint, "SIGTERM");
          return started.ended;
        },
      };
    },
    /** A user's `cohort`, from the slim image, in a folder that has `job.json`. */
    async cohort(words: string, container: Partial<Container>, files = {}) {
      const image = await build("slim");
      const source = machine.newFolder({
        "job.json": JSON.stringify(JOB),
        "rows.jsonl": ROWS.map((row) => JSON.stringify(row)).join("\n"),
        ...files,
      });
      const mounts: Mount[] = [{ source, target: "/tmp" }];
      const line = [...image.entrypoint, ...words.split(" "), "--json"];
      const inside = command(
        network.hub,
        { ...container, image, mounts },
        line,
      );
      return JSON.parse(await run(inside));
    },
    async close() {
      await network.close();
      machine.remove();
    },
  };
}

function wheel(): Promise<Buffer> {
  const zip = new ZipFile();
  for (const [name, text] of Object.entries(WHEEL_FILES)) {
    zip.addBuffer(Buffer.from(text), name);
  }
  zip.end();
  return buffer(zip.outputStream);
}

/** As if the model had been downloaded: there is no Hub here. */
function cacheWithModel({ newFolder }): string {
  const repo = "huggingface/hub/models--tiny--llama";
  const commit = "0".repeat(40);
  const cache = newFolder({ [`${repo}/refs/main`]: commit });
  const snapshot = join(cache, repo, "snapshots", commit);
  fs.cpSync("test/fixtures/models/llama", snapshot, { recursive: true });
  return cache;
}
