import { mkdtempSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { CrashError } from "../../lib/errors.ts";
import { startPulse } from "../../services/learner/pulse.ts";
import { whileAnswering } from "../../services/learner/watchdog.ts";

it("a lease is kept while the main thread is busy", () => {
  const path = mkdtempSync(`${tmpdir()}/cohort-pulse-`);
  const pulse = startPulse(5, 60_000);
  onTestFinished(() => {
    pulse.stop();
    rmSync(path, { recursive: true });
  });
  utimesSync(path, 0, 0);
  pulse.keep(path);
  const blocker = new Int32Array(new SharedArrayBuffer(4));
  for (let i = 0; i < 3000 && statSync(path).mtimeMs === 0; i++) {
    Atomics.wait(blocker, 0, 0, 10);
  }
  expect(statSync(path).mtimeMs).toBeGreaterThan(0);
});

describe("the watchdog", () => {
  afterEach(() => vi.useRealTimers());
  const never = () => new Promise(() => {});

  async function outcomeAfter(minutes, usage, stopping) {
    vi.useFakeTimers();
    const stop = new AbortController();
    if (stopping) stop.abort();
    let outcome = "working";
    whileAnswering({ usage }, stop.signal, never).catch((error) => {
      outcome = error;
    });
    await vi.advanceTimersByTimeAsync(minutes * 60_000);
    return outcome;
  }

  it.each([
    [29, false, "working"],
    [31, false, expect.any(CrashError)],
    [2, true, expect.any(CrashError)],
  ])("after %i silent minutes, stopping %s", async (minutes, stopping, is) => {
    expect(await outcomeAfter(minutes, never, stopping)).toEqual(is);
  });

  it("leaves an engine that answers alone", async () => {
    expect(await outcomeAfter(40, async () => ({}), true)).toBe("working");
  });
});
