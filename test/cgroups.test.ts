import { describe, expect, test, vi } from "vitest";
import { allowedCores, allowedMemory } from "../lib/cgroups.ts";
import { scratch } from "./setup/scratch.ts";

/** What Node reads from `sched_getaffinity`. */
const affinity = vi.hoisted(() => ({ cores: 64 }));
vi.mock("node:os", async (original) => ({
  ...(await original()),
  availableParallelism: () => affinity.cores,
}));

const GB = 2 ** 30;
const V1_UNLIMITED = "9223372036854771712";

const v2Mount = (group = "/", folder = "") =>
  `35 25 0:30 ${group} /sys/fs/cgroup${folder} rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate`;
const v1Mount = (controllers, group = "/") =>
  `37 36 0:33 ${group} /sys/fs/cgroup/${controllers} ro,relatime - cgroup cgroup rw,${controllers}`;

/** A root folder, with `files` under /sys/fs/cgroup. */
function machine(groups, mounts, files) {
  const disk = "22 1 254:0 / / rw,relatime shared:1 - ext4 /dev/vda rw";
  return scratch({
    "proc/self/cgroup": `${groups.join("\n")}\n`,
    "proc/self/mountinfo": `${[disk, ...mounts].join("\n")}\n`,
    ...Object.fromEntries(
      Object.entries(files).map(([name, text]) => [
        `sys/fs/cgroup/${name}`,
        `${text}\n`,
      ]),
    ),
  });
}

const container = (files) => machine(["0::/"], [v2Mount()], files);
const v1Quota = (folder, quota) => ({
  [`${folder}/cpu.cfs_quota_us`]: quota,
  [`${folder}/cpu.cfs_period_us`]: 100000,
});

describe("cores", () => {
  test.each([
    ["400000 100000", 4],
    ["150000 100000", 2],
    ["10000 100000", 1],
    ["100000 25000", 4],
    ["max 100000", 64],
  ])("a container's cpu.max of %s allows %i", (max, cores) => {
    expect(allowedCores(container({ "cpu.max": max }))).toBe(cores);
  });

  test("an affinity that is narrower than the quota holds", () => {
    affinity.cores = 3;
    const cores = allowedCores(container({ "cpu.max": "800000 100000" }));
    affinity.cores = 64;
    expect(cores).toBe(3);
  });

  test("the tightest of nested groups holds, and no other group's", () => {
    const root = machine(["0::/slurm/job_7/step_0"], [v2Mount()], {
      "slurm/cpu.max": "3200000 100000",
      "slurm/job_7/cpu.max": "600000 100000",
      "slurm/job_7/step_0/cpu.max": "max 100000",
      "slurm/job_8/cpu.max": "100000 100000",
    });
    expect(allowedCores(root)).toBe(6);
  });

  test("version 1 is read where it has the controller, beside version 2", () => {
    const root = machine(
      ["5:cpuset:/other", "3:cpu,cpuacct:/pods/a", "0::/pods/a"],
      [v1Mount("cpu,cpuacct"), v1Mount("cpuset"), v2Mount("/", "/unified")],
      {
        ...v1Quota("cpu,cpuacct", -1),
        ...v1Quota("cpu,cpuacct/pods", 500000),
        ...v1Quota("cpu,cpuacct/pods/a", -1),
      },
    );
    expect(allowedCores(root)).toBe(5);
  });

  test("a container finds its groups under the one that it mounts", () => {
    const root = machine(
      ["3:cpu:/machine.slice/my\\x2dbox.scope/inner"],
      [v1Mount("cpu", "/machine.slice/my\\134x2dbox.scope")],
      { ...v1Quota("cpu", 700000), ...v1Quota("cpu/inner", 300000) },
    );
    expect(allowedCores(root)).toBe(3);
  });

  test("a path outside the mount leaves the mount's own limit", () => {
    const root = machine(
      ["3:cpu:/"],
      [v1Mount("cpu", "/docker/4f2a")],
      v1Quota("cpu", 200000),
    );
    expect(allowedCores(root)).toBe(2);
  });
});

describe("memory", () => {
  test("cached files count as free, and shared memory does not", () => {
    const root = container({
      "memory.max": 8 * GB,
      "memory.high": "max",
      "memory.stat": `anon ${GB}\nfile ${6 * GB}\nshmem ${2 * GB}\nanon_thp ${GB}`,
    });
    expect(allowedMemory(root)).toEqual({ total: 8 * GB, free: 5 * GB });
  });

  test("a neighbour's use of a shared limit is not free", () => {
    const root = machine(["0::/pod/ours"], [v2Mount()], {
      "pod/memory.max": 10 * GB,
      "pod/memory.stat": `anon ${9 * GB}`,
      "pod/ours/memory.max": "max",
      "pod/ours/memory.high": 6 * GB,
      "pod/ours/memory.stat": `anon ${2 * GB}`,
    });
    expect(allowedMemory(root)).toEqual({ total: 6 * GB, free: GB });
  });

  test("version 1 tells of a limit above what a container sees", () => {
    const root = machine(["4:memory:/pod/a"], [v1Mount("memory", "/pod/a")], {
      "memory/memory.limit_in_bytes": V1_UNLIMITED,
      "memory/memory.stat": `rss 1\nhierarchical_memory_limit ${4 * GB}\ntotal_rss ${GB}\ntotal_shmem 0`,
    });
    expect(allowedMemory(root)).toEqual({ total: 4 * GB, free: 3 * GB });
  });

  test("version 1's largest number is no limit", () => {
    const root = machine(["4:memory:/"], [v1Mount("memory")], {
      "memory/memory.limit_in_bytes": V1_UNLIMITED,
    });
    expect(allowedMemory(root).total).toBe(Infinity);
  });
});

test("a system without control groups sets no limit", () => {
  expect(allowedCores(scratch())).toBe(64);
  expect(allowedMemory(scratch())).toEqual({ total: Infinity, free: Infinity });
});
