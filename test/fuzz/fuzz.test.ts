import { readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterEach, expect, test, vi } from "vitest";
import { describeFailures, fuzz, TARGETS } from "./round.ts";

afterEach(() => vi.unstubAllEnvs());

test.for(TARGETS)(
  "every case of $name is read or refused with a clear error",
  async ({ name, file }) => {
    const round = await fuzz(file);
    expect(describeFailures(name, round).join("\n\n")).toBe("");
    expect(round.read + round.refused).toBeGreaterThan(0);
  },
);

test.for([
  ["throws", /^TypeError/],
  ["wraps", /^An unclear error/],
  ["loops", /^Over 0.5 s/, { seconds: 0.5, megabytes: 600 }],
  ["grows", /^Over 100 MB/, { seconds: 60, megabytes: 100 }],
  ["exits", /^The process ended with 7/],
])(
  "the fuzzer fails a parser that %s, and keeps the input",
  async ([kind, fault, caps]) => {
    vi.stubEnv("FAULT", kind);
    const file = fileURLToPath(new URL("faulty.ts", import.meta.url));
    const { failures } = await fuzz(file, { mostFailures: 1, caps });
    expect(failures).toHaveLength(1);
    expect(failures[0].fault).toMatch(fault);
    expect(readFileSync(join(failures[0].input, "a.txt"), "utf8")).toBe(kind);
    rmSync(dirname(failures[0].input), { recursive: true });
  },
);
