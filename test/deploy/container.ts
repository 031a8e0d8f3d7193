/**
 * Stands in for a container engine, with bubblewrap. A container has its image's
 * files at their own paths, and this machine's /usr for the base image's.
 */

import fs from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { runtimeFolder } from "../../lib/setup/runtime.ts";
import { findProgram, findRedisServer, fromCondaForge } from "../programs.ts";
import { filterOf } from "./seccomp.ts";

export interface Image {
  root: string;
  env: Record<string, string>;
  workdir: string;
  user: number;
  entrypoint: string[];
}

export interface Mount {
  source: string;
  target: string;
  readOnly?: boolean;
}

export interface Container {
  image: Image;
  env?: Record<string, string>;
  user?: number;
  readOnly?: boolean;
  mounts?: Mount[];
  seccomp?: object | null;
  maskedProc?: boolean;
}

/** Where a container finds this machine's copy of the runtime. */
export const HOST_RUNTIME = "/host/runtime";

const SYSTEM = [
  ...["/usr", "/bin", "/lib", "/lib64", "/sys"],
  ...["/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd"],
];

export type Machine = Awaited<ReturnType<typeof createMachine>>;

export async function createMachine() {
  // Beside the packages, so that an image can have hard links to them.
  fs.mkdirSync("node_modules/.cache", { recursive: true });
  const scratch = fs.mkdtempSync(resolve("node_modules/.cache/deploy-"));
  const newFolder = (files: Record<string, string | Buffer> = {}) => {
    const folder = fs.mkdtempSync(`${scratch}/`);
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
      fs.writeFileSync(join(folder, name), content);
    }
    return folder;
  };

  const programs = {
    node: process.execPath,
    npm: await findProgram("npm"),
    tini: await findProgram("tini"),
    // Debian builds it without Kubernetes' discovery.
    prometheus:
      process.env.COHORT_PROMETHEUS || (await fromCondaForge("prometheus")),
    "redis-server": await findRedisServer(),
    "redis-cli": await findProgram("redis-cli", "redis-server", "valkey-cli"),
    // The system's packages are this machine's, and its files have one owner.
    "apt-get": "/usr/bin/true",
    chown: "/usr/bin/true",
  };
  const local = newFolder();
  fs.mkdirSync(join(local, "bin"));
  fs.mkdirSync(runtimeFolder(), { recursive: true });
  const system: Mount[] = [
    ...SYSTEM.filter(fs.existsSync).map((at) => ({ source: at, target: at })),
    { source: local, target: "/usr/local" },
    { source: runtimeFolder(), target: HOST_RUNTIME },
    ...Object.entries(programs).map(([name, path]) => {
      const file = fs.realpathSync(path);
      const [source, target] = [dirname(dirname(file)), `/host/${name}`];
      const inside = join(target, relative(source, file));
      fs.symlinkSync(inside, join(local, "bin", name));
      return { source, target };
    }),
  ].map((mount) => ({ ...mount, readOnly: true }));

  /** The command that runs `words` in the container, as root of a user namespace. */
  function inside(container: Container, words: string[]): string[] {
    const { image, mounts = [], seccomp, user = image.user } = container;
    const filter = seccomp && newFolder({ filter: filterOf(seccomp) });
    const env = { TINI_SUBREAPER: "1", ...image.env, ...container.env };
    const outermostFirst = mounts.toSorted((a, b) =>
      a.target.localeCompare(b.target),
    );
    return [
      ...["unshare", "--pid", "--kill-child", "--mount-proc"],
      ...["sh", "-c", 'exec "$@" 9<"$0"'],
      filter ? join(filter, "filter") : "/dev/null",
      ...["bwrap", "--unshare-user", "--cap-drop", "ALL", "--clearenv"],
      ...["--uid", `${user}`, "--gid", `${user}`, "--bind", image.root, "/"],
      ...["--dev", "/dev", "--bind", "/proc", "/proc"],
      ...(container.maskedProc ? ["--ro-bind", "/dev/null", "/proc/keys"] : []),
      ...[...system, ...outermostFirst].flatMap((mount) => [
        mount.readOnly ? "--ro-bind" : "--bind",
        ...[mount.source, mount.target],
      ]),
      ...["--dir", "/tmp", "--dir", image.workdir, "--chdir", image.workdir],
      ...(container.readOnly ? ["--remount-ro", "/"] : []),
      ...(filter ? ["--seccomp", "9"] : []),
      ...Object.entries(env).flatMap((pair) => ["--setenv", ...pair]),
      ...words,
    ];
  }

  return {
    newFolder,
    inside,
    /** Another maker's image: only its program is here. */
    baseImage: (...entrypoint: string[]): Image => ({
      root: newFolder(),
      env: { PATH: "/usr/local/bin:/usr/bin:/bin" },
      workdir: "/",
      user: 0,
      entrypoint,
    }),
    remove: () => fs.rmSync(scratch, { recursive: true, maxRetries: 3 }),
  };
}
