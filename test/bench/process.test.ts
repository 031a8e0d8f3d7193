import { expect, test } from "vitest";
import { OverLimitError, runProcess } from "../../bench/process.ts";

const MIB = 2 ** 20;

/** Fills `mib` of memory, and keeps it until `then` has run. */
function holding(mib: number, then: string) {
  return `globalThis.held = Buffer.alloc(${mib * MIB}, 1); ${then}`;
}

test("peak memory adds a child process's to its parent's", async () => {
  const child = holding(200, "setTimeout(() => {}, 1500)");
  const parent = holding(
    200,
    `child_process.spawnSync(process.execPath, ["-e", ${JSON.stringify(child)}])`,
  );
  const { usage } = await runProcess(process.execPath, ["-e", parent]);
  expect(usage.peakMemoryBytes).toBeGreaterThan(400 * MIB);
  expect(usage.peakMemoryBytes).toBeLessThan(600 * MIB);
});

test.each([{ memoryBytes: 100 * MIB }, { seconds: 0.2 }])(
  "a process is stopped at the limit %o",
  async (limits) => {
    const endless = holding(200, "setInterval(() => {}, 1000)");
    const run = runProcess(process.execPath, ["-e", endless], limits);
    await expect(run).rejects.toThrow(OverLimitError);
  },
);

test("a failure carries the program's standard error", async () => {
  const failing = "console.error('no ' + 'model'); process.exit(3)";
  const run = runProcess(process.execPath, ["-e", failing]);
  await expect(run).rejects.toThrow("ended with 3:\nno model");
});
