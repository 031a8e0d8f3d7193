/**
 * Writes what TensorBoard's reader finds in our events, and what W&B's own client
 * sends to a local server. `test/loggers` holds the loggers to both.
 */

import { createHash } from "node:crypto";
import fs from "node:fs";
import { basename, join } from "node:path";
import { runProcess } from "../../bench/process.ts";
import { SECTIONS } from "../../lib/loggers/points.ts";
import {
  eventFile,
  ID,
  jobWith,
  newRun,
  ROWS,
  twoSittings,
  WANDB,
} from "../loggers/run.ts";
import { KEY, startWandb } from "../loggers/wandb-stand-in.ts";
import { ORACLE_FOLDER } from "./reference.ts";

export async function writeLoggerReferences(python: string): Promise<void> {
  const run = async (script: string, ...args: string[]): Promise<string> => {
    const file = join(import.meta.dirname, "python", script);
    return (await runProcess(python, [file, ...args])).stdout;
  };
  write("tensorboard.json", await readEvents(run));
  write("wandb.json", await recordClient(run));
}

type Run = (script: string, ...args: string[]) => Promise<string>;

/** The first sitting's file is read too, as by a TensorBoard that was left running. */
async function readEvents(run: Run): Promise<object> {
  const folder = newRun();
  const seen = join(folder, "seen");
  fs.mkdirSync(seen);
  const keep = async (): Promise<void> => {
    const file = eventFile(folder);
    fs.copyFileSync(file, join(seen, basename(file)));
  };
  try {
    const tensorboard = { groups: true, replies: true };
    await twoSittings(folder, { tensorboard }, keep);
    await keep();
    const bytes = fs.readFileSync(eventFile(folder));
    const sha256 = createHash("sha256").update(bytes).digest("hex");
    return { sha256, ...JSON.parse(await run("tensorboard_reader.py", seen)) };
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

async function recordClient(run: Run): Promise<object> {
  const server = await startWandb();
  const { loggers: _, ...config } = jobWith(null);
  const plan = {
    run: { id: ID, ...WANDB, config },
    sections: SECTIONS,
    sittings: [
      { rows: ROWS.slice(0, 9), exitCode: 255 },
      { rows: ROWS.slice(9), exitCode: 0 },
    ],
  };
  try {
    const args = [server.url, KEY, JSON.stringify(plan)];
    const wandb = (await run("wandb_client.py", ...args)).trim();
    // The script's path is this machine's.
    const anonymous = (key: string, value: unknown): unknown =>
      key === "program" ? null : value;
    const requests = server.requests.map(({ path, headers, body }) => ({
      path,
      authorization: headers.authorization,
      contentType: headers["content-type"],
      body: JSON.parse(JSON.stringify(body, anonymous)),
    }));
    const { program: _, ...stored } = server.runs.get(ID);
    return { wandb, stored, requests };
  } finally {
    server.close();
  }
}

/** With each series and each request on a line of its own. */
function write(name: string, values: object): void {
  const shallow = (value: unknown, depth: number): string => {
    if (depth === 0 || typeof value !== "object" || !value) {
      return JSON.stringify(value);
    }
    const isList = Array.isArray(value);
    const items = Object.entries(value).map(
      ([key, item]) =>
        (isList ? "" : `${JSON.stringify(key)}: `) + shallow(item, depth - 1),
    );
    return isList ? `[\n${items.join(",\n")}\n]` : `{\n${items.join(",\n")}\n}`;
  };
  const text = shallow({ version: 1, ...values }, 2);
  fs.writeFileSync(join(ORACLE_FOLDER, name), `${text}\n`);
}
