import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { nodeArguments } from "../../lib/package.ts";
import { graderFor, ROW } from "./setup.ts";

/** Does as the reply says. It notes its process ids in files beside itself. */
const FILES = {
  "r.mjs": `import { spawn } from "node:child_process";
    import { existsSync, writeFileSync, writeSync } from "node:fs";
    import { setTimeout as sleep } from "node:timers/promises";
    const file = (name) => new URL(name, import.meta.url);
    export default async ({ reply }) => {
      if (reply === "loop") {
        const { pid } = spawn("sleep", ["600"], { stdio: "ignore" });
        writeFileSync(file("pids"), JSON.stringify([process.pid, pid]));
        for (;;);
      }
      if (reply === "hang") await new Promise(() => {});
      if (reply === "exit") process.exit(0);
      if (reply === "slow") await sleep(300);
      if (reply === "stray") sleep(50).then(() => { throw new Error("late"); });
      if (reply === "callback") {
        await new Promise(() => setTimeout(() => { throw new Error("inner"); }));
      }
      if (reply === "wait") {
        console.log("logged");
        writeSync(1, "written");
        writeFileSync(file("pids"), JSON.stringify([process.pid]));
        while (!existsSync(file("go"))) await sleep(10);
      }
      return 1;
    };`,
};

const WAIT = { timeout: 60_000 };
const PATIENT = { path: "r.mjs", timeoutSeconds: 600 };

const pidsIn = (folder: string): Promise<number[]> =>
  vi.waitFor(
    () => JSON.parse(readFileSync(join(folder, "pids"), "utf8")),
    WAIT,
  );

/** A zombie has ended, and only waits for someone to collect it. */
function isRunning(pid: number) {
  const stat = `/proc/${pid}/stat`;
  if (existsSync("/proc")) {
    return existsSync(stat) && !/\) Z /.test(readFileSync(stat, "utf8"));
  }
  return spawnSync("ps", ["-p", `${pid}`]).status === 0;
}

const allEnded = (pids: number[]) =>
  vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), WAIT);

test("a reward that never returns is stopped, and other replies are graded", async () => {
  const { grade, folder } = graderFor({ ...PATIENT, timeoutSeconds: 2 }, FILES);
  const stopped = {
    reward: null,
    error: expect.stringContaining("stopped after 2 s"),
  };
  // The later groups wait longer than the deadline for their turn.
  const groups = [grade("a", "loop", "b"), grade("hang"), grade("slow")];
  expect(await Promise.all(groups)).toMatchObject([
    [{ reward: 1 }, stopped, { reward: 1 }],
    [stopped],
    [{ reward: 1 }],
  ]);
  await allEnded(await pidsIn(folder));
});

test("a crash or a stray error is blamed on no other reply", async () => {
  const { grade } = graderFor(PATIENT, FILES);
  expect(await grade("exit", "stray", "slow", "callback", "a")).toMatchObject([
    { reward: null, error: expect.stringContaining("exit code 0") },
    { reward: 1 },
    { reward: 1 },
    { reward: null, error: expect.stringContaining("inner") },
    { reward: 1 },
  ]);
});

test("closing stops the reward and rejects the calls that are open", async () => {
  const { grade, grader, folder } = graderFor(PATIENT, FILES);
  const calls = Promise.allSettled([grade("loop", "a"), grade("b")]);
  const pids = await pidsIn(folder);
  expect(pids.map(isRunning)).toEqual([true, true]);
  await grader.close();
  expect(await calls).toMatchObject(Array(2).fill({ status: "rejected" }));
  await allEnded(pids);
});

/** Grades one reply in a process that leads a group, as a shell's command does. */
function startCommand(text: string) {
  const { rewards, folder } = graderFor(PATIENT, FILES);
  const request = { rewards, row: ROW, replies: [{ text, finished: true }] };
  const command = spawn(
    process.execPath,
    [...nodeArguments("test/grader/command"), JSON.stringify(request)],
    { detached: true },
  );
  onTestFinished(() => void command.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    command[name].on("data", (chunk) => {
      output[name] += chunk;
    });
  }
  return { command, folder, output };
}

test("a reward outlives Ctrl-C, and what it prints goes to standard error", async () => {
  const { command, folder, output } = startCommand("wait");
  await pidsIn(folder);
  process.kill(-Number(command.pid), "SIGINT");
  writeFileSync(join(folder, "go"), "");
  await once(command, "close");
  expect(JSON.parse(output.stdout)).toMatchObject([{ reward: 1 }]);
  expect(output.stderr).toContain("logged\nwritten");
});

test("a reward in an endless loop dies with its parent", async () => {
  const { command, folder } = startCommand("loop");
  const pids = await pidsIn(folder);
  command.kill("SIGKILL");
  await allEnded(pids);
});
