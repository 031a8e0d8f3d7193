/** File descriptors for a cell, and those that it must not be given. */

import { randomUUID } from "node:crypto";
import { openSync, readdirSync, readFileSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const CLOSE_ON_EXEC = 0o2000000;

let covers: (number | "ignore")[] | undefined;

export function namelessFile(): number {
  const path = join(tmpdir(), `cohort-${randomUUID()}`);
  const fd = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return fd;
}

/**
 * What our own parent left open would pass through Node and bubblewrap to the
 * program. These entries for `stdio`, from `first` on, put /dev/null in its place.
 */
export function coversFrom(first: number): (number | "ignore")[] {
  if (!covers) {
    const inherited = readdirSync("/proc/self/fd").map(Number).filter(isKept);
    const nothing = openSync("/dev/null", "r");
    covers = Array.from({ length: Math.max(0, ...inherited) + 1 }, (_, fd) =>
      inherited.includes(fd) ? nothing : "ignore",
    );
  }
  return covers.slice(first);
}

function isKept(fd: number): boolean {
  try {
    const info = readFileSync(`/proc/self/fdinfo/${fd}`, "latin1");
    const flags = Number.parseInt(/^flags:\s*(\d+)/m.exec(info)?.[1] ?? "", 8);
    return (flags & CLOSE_ON_EXEC) === 0;
  } catch {
    // It was the listing's own.
    return false;
  }
}
