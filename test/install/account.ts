/** A user who is not root, with a new home that has a space in its path. */

import { execFile, execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { afterAll } from "vitest";
import { onPath } from "../programs.ts";

const NOBODY = 65_534;
/** How this machine reaches the registries. No variable that moves a cache is among them. */
const NETWORK =
  /_proxy$|CERT|CA_BUNDLE|^HF_ENDPOINT$|^HF_HUB_.*_TIMEOUT$|^PIP_.*(INDEX_URL|TIMEOUT)$/i;

const execute = promisify(execFile);

export function newAccount() {
  const folder = fs.mkdtempSync(join(tmpdir(), "cohort-install-"));
  afterAll(() => fs.promises.rm(folder, { recursive: true }));
  fs.chmodSync(folder, 0o755);
  const home = join(folder, "new user");
  const ids = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const registry = execFileSync("npm", ["config", "get", "registry"]);
  const variables = {
    ...Object.fromEntries(
      Object.entries(process.env).filter(([name]) => NETWORK.test(name)),
    ),
    npm_config_registry: String(registry).trim(),
    // npx must fail on a missing command, and not fetch a package of its name.
    npm_config_yes: "false",
    HOME: home,
  };

  /** Hands over what was put in the home. */
  async function own(path: string) {
    if (ids.uid) await execute("chown", ["-R", `${NOBODY}:${NOBODY}`, path]);
  }

  /** The folder of conda-forge's build of that Node, with the npm that it comes with. */
  async function nodeFolder(version: string) {
    const prefix = join(folder, `node-${version}`);
    const installer = onPath("micromamba", "mamba", "conda");
    if (!installer)
      throw new Error("Found no micromamba to install Node with.");
    if (!fs.existsSync(prefix)) {
      await execute(installer, [
        ...["create", "-y", "-p", prefix, "--override-channels"],
        ...["-c", "conda-forge", `nodejs=${version}`],
      ]);
    }
    return join(prefix, "bin");
  }

  /** A copy of `project/` in the home, and a shell's way to run programs there. */
  async function newProject(name: string, node: string) {
    const cwd = join(home, name);
    fs.cpSync("test/install/project", cwd, { recursive: true });
    await own(cwd);
    const PATH = [await nodeFolder(node), "/usr/bin", "/bin"].join(delimiter);
    const options = { ...ids, cwd, env: { ...variables, PATH } };
    return {
      path: (...names: string[]) => join(cwd, ...names),
      start: (program: string, ...args: string[]) =>
        spawn(program, args, options),
      /** Gives what it printed, and rejects unless it exits with 0. */
      run: (program: string, ...args: string[]) =>
        execute(program, args, options).catch((error) => {
          throw new Error(`${error.message}${error.stdout}`);
        }),
    };
  }

  fs.mkdirSync(home);
  return { home, own, newProject };
}
