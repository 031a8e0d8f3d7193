/**
 * What Linux's control groups allow this process, in version 1, 2 or a mix. A limit
 * may be on its own group or on any above it, and the tightest holds. `root` stands
 * for `/`.
 */

import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative } from "node:path";
import { range, sum } from "./arrays.ts";

interface Group {
  version: 1 | 2;
  /** A file that is not there reads as empty. */
  read(file: string): string;
}

/** The cores that it may run on, or else its quota of processor time, rounded up. */
export function allowedCores(root = "/"): number {
  const quotas = groupsOf("cpu", root).map(({ version, read }) => {
    const [quota, period] =
      version === 1
        ? [read("cpu.cfs_quota_us"), read("cpu.cfs_period_us")]
        : read("cpu.max").split(" ");
    return limitOf(Math.ceil(Number(quota) / Number(period)));
  });
  return Math.min(availableParallelism(), ...quotas);
}

/** In bytes, or Infinity. Cached files count as free, since the kernel drops them. */
export function allowedMemory(root = "/"): { total: number; free: number } {
  const groups = groupsOf("memory", root).map(({ version, read }) => {
    const stats = read("memory.stat");
    const stat = (name: string): number =>
      Number(new RegExp(`^${name} (\\d+)$`, "m").exec(stats)?.[1] ?? 0);
    const [limits, held] =
      version === 1
        ? [
            // The second also covers the groups that a container cannot see.
            [read("memory.limit_in_bytes"), stat("hierarchical_memory_limit")],
            ["total_rss", "total_shmem"],
          ]
        : [
            [read("memory.max"), read("memory.high")],
            ["anon", "shmem"],
          ];
    const total = Math.min(...limits.map(Number).map(limitOf));
    return { total, free: Math.max(0, total - sum(held.map(stat))) };
  });
  return {
    total: Math.min(...groups.map(({ total }) => total)),
    free: Math.min(...groups.map(({ free }) => free)),
  };
}

/** No limit is written as "max", as -1, or as nearly 2^63. */
function limitOf(value: number): number {
  return value > 0 && value < 2 ** 62 ? value : Infinity;
}

/** The process's group for a controller, and those above it that are mounted. */
function groupsOf(controller: string, root: string): Group[] {
  const lists = (names = ""): boolean => names.split(",").includes(controller);
  const memberships = [
    ...readText(root, "proc/self/cgroup").matchAll(/^\d+:([^:]*):(.*)$/gm),
  ];
  const inVersion1 = memberships.find(([, names]) => lists(names));
  const [, , path] =
    inVersion1 ?? memberships.find(([, names]) => names === "") ?? [];
  const mount = mounts(root).findLast(({ type, options }) =>
    inVersion1 ? type === "cgroup" && lists(options) : type === "cgroup2",
  );
  if (path === undefined || !mount) return [];

  // A container mounts its own group, but may be told of it by the host's path.
  const below = relative(mount.group, path).split("/").filter(Boolean);
  const names = below[0] === ".." ? [] : below;
  return range(names.length + 1).map((depth) => ({
    version: inVersion1 ? 1 : 2,
    read: (file) =>
      readText(root, mount.folder, ...names.slice(0, depth), file),
  }));
}

/** Each shows the tree from `group` down at `folder`. */
function mounts(
  root: string,
): Record<"group" | "folder" | "type" | "options", string>[] {
  const lines = readText(root, "proc/self/mountinfo").matchAll(
    /^(?:\S+ ){3}(\S+) (\S+) .* - (cgroup2?) \S* (\S+)$/gm,
  );
  return [...lines].map(
    ([, group = "", folder = "", type = "", options = ""]) => ({
      group: unescaped(group),
      folder: unescaped(folder),
      type,
      options,
    }),
  );
}

/** Spaces and backslashes are written in octal, and systemd's names have the latter. */
function unescaped(path: string): string {
  return path.replace(/\\([0-7]{3})/g, (_, code) =>
    String.fromCharCode(Number.parseInt(code, 8)),
  );
}

function readText(...path: string[]): string {
  try {
    return readFileSync(join(...path), "utf8");
  } catch {
    return "";
  }
}
