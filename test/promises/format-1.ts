/** The committed run folder and run store, and the product set up to use them. */

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { CohortClient } from "../../lib/client/client.ts";
import { packageRoot } from "../../lib/package.ts";

export const FORMAT_1 = join(packageRoot, "test/fixtures/format-1");

/** A Hub id, so that no file names a folder. It is only ever in a cache of ours. */
export const MODEL = "fixtures/llama";

const COMMIT = "1".repeat(40);
const MAIN = join(packageRoot, "dist/cli/main.js");

export const LETTERS = `export default ({ reply }) => reply.replace(/[^a-z]/g, "").length / 6;`;

/** The command, in `folder`, where it finds `MODEL` and the plug-in `letters.ts`. */
export function productIn(folder: string, letters = LETTERS) {
  const hub = join(folder, "hub");
  const cache = join(hub, `models--${MODEL.replace("/", "--")}`);
  const model = join(packageRoot, "test/fixtures/models/llama");
  fs.cpSync(model, join(cache, "snapshots", COMMIT), { recursive: true });
  for (const [file, text] of [
    [join(cache, "refs/main"), COMMIT],
    [join(folder, "plugins/letters.ts"), letters],
  ]) {
    fs.mkdirSync(join(file, ".."), { recursive: true });
    fs.writeFileSync(file, text);
  }
  const own = { HF_HUB_CACHE: hub, HF_HUB_OFFLINE: "1", COHORT_DEVICE: "cpu" };
  const env = { ...process.env, ...own, COHORT_REDIS_URL: "" };
  const options = { cwd: folder, env };

  /** Rejects unless it exits with 0. */
  const cohort = (...words: string[]) =>
    promisify(execFile)(process.execPath, [MAIN, ...words], options);

  /** `cohort serve all` on the folder's `store`, for as long as `use` takes. */
  async function serving(use: (client: CohortClient) => Promise<void>) {
    const flags = "--port 0 --threads 1 --data-dir store --plugins-dir plugins";
    const words = [MAIN, "serve", "all", ...flags.split(" ")];
    const stdio = ["ignore", "pipe", "inherit"];
    const server = spawn(process.execPath, words, { ...options, stdio });
    const ended = once(server, "close");
    try {
      const url = await new Promise<string>((resolve, reject) => {
        createInterface(server.stdout).on("line", (line) => {
          const { msg, url } = JSON.parse(line);
          if (msg === "Listening") resolve(url);
        });
        ended.then(() => reject(new Error("The server ended.")));
      });
      await use(new CohortClient({ url }));
    } finally {
      server.kill();
      await ended;
    }
  }

  return { cohort, serving };
}
