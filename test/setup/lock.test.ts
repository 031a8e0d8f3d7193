import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { packageRoot } from "../../lib/package.ts";
import { tryLock, withLock } from "../../lib/setup/lock.ts";
import { scratch } from "./scratch.ts";

test("a waiter says that it waits, and goes on when the holder is killed", async () => {
  const file = join(scratch(), "locks/setup.lock");
  const hold = `
    import { tryLock } from "./lib/setup/lock.ts";
    console.log(tryLock(process.argv[1]));
    process.stdin.resume();`;
  const holder = spawn(
    process.execPath,
    ["--import", "tsx", "--input-type=module", "-e", hold, file],
    { cwd: packageRoot },
  );
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, "data");

  const onWait = vi.fn();
  const work = vi.fn(async () => "done");
  const waiting = withLock(file, work, onWait);
  expect(onWait).toHaveBeenCalledOnce();
  expect(work).not.toHaveBeenCalled();
  holder.kill("SIGKILL");
  expect(await waiting).toBe("done");
});

test("the lock is held during the work, and free after it fails", async () => {
  const file = join(scratch(), "lock");
  const work = async () => {
    throw new Error(tryLock(file) ? "free" : "held");
  };
  await expect(withLock(file, work)).rejects.toThrow("held");
  expect(await withLock(file, async () => "again")).toBe("again");
});
