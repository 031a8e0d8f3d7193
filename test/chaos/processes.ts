/** What /proc says of the processes that the harness has started. */

import fs from "node:fs";

function read(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

function statusOf(pid) {
  const stat = read(pid, "stat");
  const [state, parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state, parent: Number(parent) };
}

export const isStopped = (pid) => statusOf(pid).state === "T";

export function engineOf(pid) {
  return fs
    .readdirSync("/proc")
    .map(Number)
    .filter((other) => other > 0 && statusOf(other).parent === pid)
    .find((child) => read(child, "cmdline").includes("engine/main"));
}

/** Whether `pid` holds the near end of a TCP connection from that local port. */
export function connectsFrom(pid, port) {
  const inodes = read(pid, "net/tcp")
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local]) => Number.parseInt(local?.split(":")[1], 16) === port)
    .map((fields) => `socket:[${fields[9]}]`);
  return fs.readdirSync(`/proc/${pid}/fd`).some((descriptor) => {
    try {
      return inodes.includes(fs.readlinkSync(`/proc/${pid}/fd/${descriptor}`));
    } catch {
      return false;
    }
  });
}
