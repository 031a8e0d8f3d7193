/** An operator's and a user's side of a cluster, in one folder. */

import { copyFileSync, mkdirSync } from "node:fs";
import { vi } from "vitest";
import { sum } from "../../lib/arrays.ts";
import { JOB, workspace } from "../end-to-end/workspace.ts";

const THROWS = `export default () => { throw new Error("no such column"); };`;

export const until = (check) =>
  vi.waitFor(check, { timeout: 120_000, interval: 100 });

export const mean = (values) => sum(values) / values.length;

/** `variables` are read each time a command starts. */
export function clusterFolder(variables) {
  const space = workspace(variables);
  mkdirSync(space.path("plugins"));
  copyFileSync(space.path("letters.ts"), space.path("plugins/letters.ts"));
  space.write("plugins/throws.ts", THROWS);
  const services = [];

  /** Resolves once the service listens. */
  async function serve(name, ...flags) {
    const process = space.start(
      ...["serve", name, "--port", "0", "--threads", "1"],
      ...["--data-dir", "store", "--plugins-dir", "plugins"],
      ...["--models", JOB.model, "--log-level", "debug", ...flags],
    );
    const log = () =>
      process.output.stdout
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    const said = (message) => log().filter(({ msg }) => msg === message);
    let over = false;
    process.ended.then(() => {
      over = true;
    });
    await vi.waitUntil(() => over || said("Listening")[0], 120_000);
    if (over) throw new Error(JSON.stringify(process.output));
    const [{ url, grpcAddress }] = said("Listening");
    const probe = async (route) => {
      const reply = await fetch(url + route);
      await reply.text();
      return reply.status;
    };
    const service = { ...process, name, url, grpcAddress, log, said, probe };
    services.push(service);
    return service;
  }

  return { ...space, services, serve };
}

export function terminate({ pid, ended }) {
  process.kill(pid, "SIGTERM");
  return ended;
}

export async function toEnd(client, { id }) {
  for await (const _ of client.events(id));
  return client.getJob(id);
}
