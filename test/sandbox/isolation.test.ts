/** Each program is bounded, and reaches only for what the test itself has made. */

import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { InputError } from "../../lib/errors.ts";
import { nodeArguments } from "../../lib/package.ts";
import { Sandbox } from "../../lib/sandbox/sandbox.ts";
import { folderWith } from "../job/scratch.ts";

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

const COMMAND = nodeArguments("test/sandbox/command");
const WAIT = { timeout: 60_000 };

/** Its test would pass, so only the sandbox can fail it. */
const python = (source, limits = {}) => ({
  language: "python",
  source: `${source}\nended = 1`,
  tests: ["assert(ended)"],
  timeoutSeconds: 30,
  memoryMegabytes: 64,
  ...limits,
});
const javascript = (source, limits = {}) =>
  python(source, {
    language: "javascript",
    ...limits,
  });

const FORK = (count, body) => `import os, time
for _ in range(${count}):
    try:
        if os.fork() == 0:
            try: ${body}; time.sleep(20)
            finally: os._exit(0)
    except OSError:
        print("refused", flush=True)
`;

const EXCESSES = {
  loops: [
    python(
      "import time\nend = time.time() + 60\nwhile time.time() < end: pass",
      { timeoutSeconds: 0.3 },
    ),
    "out of time",
  ],
  allocates: [python("x = bytearray(100 << 20)"), "out of memory"],
  "spreads its memory over processes": [
    python(`${FORK(4, "x = bytearray(25 << 20)")}time.sleep(20)`),
    "out of memory",
  ],
  "keeps its memory in files": [
    python(`for name in ("/tmp/a", "/dev/shm/a"):
    with open(name, "wb") as file:
        for _ in range(40): file.write(bytes(1 << 20))`),
    "out of memory",
  ],
  "forks 200 children": [
    python(FORK(200, "pass"), { memoryMegabytes: 512 }),
    "too many processes",
  ],
  "floods its output": [
    python("for _ in range(20000): print('x' * 1000)"),
    "too much output",
  ],
  "loops in JavaScript": [
    javascript("for (const end = Date.now() + 60000; Date.now() < end; );", {
      timeoutSeconds: 0.3,
    }),
    "out of time",
  ],
  "allocates in JavaScript": [
    javascript("const kept = Buffer.alloc(100 << 20, 1);"),
    "out of memory",
  ],
};

test.each(Object.entries(EXCESSES))(
  "a program that %s is stopped, and the next one runs",
  async (_, [program, status]) => {
    const result = await sandbox.run(program);
    expect(result.status).toBe(status);
    expect(result.stdout.length).toBeLessThanOrEqual(2 ** 20);
    expect((await sandbox.run(python("x = 1"))).status).toBe("passed");
  },
);

test("pages that children share are counted once", async () => {
  const source = `x = bytearray(25 << 20)\n${FORK(4, "pass")}`;
  expect((await sandbox.run(python(source))).status).toBe("passed");
});

test("the kernel bounds tasks and hidden memory, whoever runs the grader", async () => {
  const source = `import os, threading, time
threading.stack_size(1 << 16)
try:
    for count in range(200): threading.Thread(target=time.sleep, args=(20,), daemon=True).start()
except RuntimeError: print(count)
try: os.memfd_create("x")
except OSError as error: print(error.errno)`;
  const { stdout } = await sandbox.run(
    python(source, { memoryMegabytes: 512 }),
  );
  // 16 processes and 64 threads, less the shell and the program. 38 is ENOSYS.
  expect(stdout).toBe("78\n38\n");
});

test("the limits hold for a grader that is not root", async ({ skip }) => {
  const user = { uid: 65_533, gid: 65_533 };
  skip(process.getuid() !== 0, "the other tests have shown it");
  const readable = spawnSync(
    process.execPath,
    ["--check", "scripts/ready.mjs"],
    user,
  );
  skip(readable.status !== 0, "only root may read this clone");
  const cases = Object.values(EXCESSES).slice(0, 6);
  const programs = JSON.stringify(cases.map(([program]) => program));
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [...COMMAND, programs],
    user,
  );
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).status),
  ).toEqual(cases.map(([, status]) => status));
});

test("a file outside cannot be read or made, and none is kept for the next program", async () => {
  const folder = folderWith({ "notes.txt": "plum" });
  chmodSync(folder, 0o777);
  const [notes, made] = ["notes.txt", "made.txt"].map((name) =>
    JSON.stringify(join(folder, name)),
  );
  await sandbox.run(python("open('/tmp/kept', 'w')"));
  for (const program of [
    python(`open(${notes})`),
    python(`open(${made}, "w")`),
    python("open('/tmp/kept')"),
    javascript(`require("fs").readFileSync(${notes})`),
  ]) {
    expect(await sandbox.run(program)).toMatchObject({
      status: "failed",
      stderr: expect.stringMatching(/no such file/i),
    });
  }
  expect(existsSync(join(folder, "made.txt"))).toBe(false);
});

test("a listener outside cannot be reached", async () => {
  const connected = vi.fn((socket) => socket.destroy());
  const server = createServer(connected).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const program = python(
    `import socket\nsocket.create_connection(("127.0.0.1", ${server.address().port}), 5)`,
  );
  expect((await sandbox.run(program)).stderr).toContain(
    "ConnectionRefusedError",
  );
  expect(connected).not.toHaveBeenCalled();
  // Without isolation the same program gets through, so this test can fail.
  expect((await new Sandbox("none").run(program)).status).toBe("passed");
});

test("the grader's variables and open files do not reach a program", async () => {
  const file = openSync(join(folderWith({ "plum.txt": "" }), "plum.txt"), "r");
  onTestFinished(() => closeSync(file));
  const source = `import glob, os
seen = [open(name).read() for name in glob.glob("/proc/*/environ")]
seen += [os.readlink(name) for name in glob.glob("/proc/1/fd/*")]
print("PATH" in str(seen), "plum" in str(seen))`;
  const child = spawn(
    process.execPath,
    [...COMMAND, JSON.stringify([python(source)])],
    {
      env: { ...process.env, FRUIT: "plum" },
      stdio: ["ignore", "pipe", "inherit", ...Array(60).fill("ignore"), file],
    },
  );
  const [line] = await once(child.stdout, "data");
  expect(JSON.parse(line).stdout).toBe("True False\n");
});

function commandOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8");
  } catch {
    return "";
  }
}

/** Leaves a child in a session of its own, with a name that `running` finds. */
function leavesAChild(then) {
  const name = `40.${Math.random().toFixed(9).slice(2)}`;
  const source = `import subprocess, time
subprocess.Popen(["sleep", "${name}"], start_new_session=True)
time.sleep(${then})`;
  const running = () =>
    readdirSync("/proc").some((pid) => commandOf(pid) === `sleep\0${name}\0`);
  return { program: python(source), running };
}

test("nothing is left running after a program, an abort or a close", async () => {
  const quick = leavesAChild(0);
  expect((await sandbox.run(quick.program)).status).toBe("passed");
  expect(quick.running()).toBe(false);

  const own = new Sandbox();
  const stop = new AbortController();
  for (const [signal, end] of [
    [stop.signal, () => stop.abort()],
    [undefined, () => own.close()],
  ]) {
    const { program, running } = leavesAChild(20);
    const rejected = expect(own.run(program, signal)).rejects.toThrow();
    await vi.waitUntil(running, WAIT);
    end();
    await rejected;
    expect(running()).toBe(false);
  }
});

test("nothing is left running after the grader is killed", async () => {
  const { program, running } = leavesAChild(20);
  const grader = spawn(process.execPath, [
    ...COMMAND,
    JSON.stringify([program]),
  ]);
  await vi.waitUntil(running, WAIT);
  grader.kill("SIGKILL");
  await vi.waitUntil(() => !running(), { timeout: 10_000 });
});

test.each([
  ["is missing", {}, "bubblewrap (bwrap) is not installed"],
  [
    "may not make namespaces",
    {
      bwrap:
        '#!/bin/sh\n[ "$1" = --help ] && exit\necho "bwrap: No permissions" >&2; exit 1',
    },
    "bwrap: No permissions",
  ],
])(
  "where bubblewrap %s it refuses, unless told not to isolate",
  async (_, files, cause) => {
    const folder = folderWith(files);
    for (const name of ["", ...Object.keys(files)])
      chmodSync(join(folder, name), 0o755);
    vi.stubEnv("PATH", folder);
    onTestFinished(() => vi.unstubAllEnvs());
    const refused = await new Sandbox().run(python("")).catch((error) => error);
    expect(refused).toBeInstanceOf(InputError);
    expect(refused.message).toContain(cause);
    expect(refused.message).toContain("COHORT_SANDBOX=none");

    vi.stubEnv("COHORT_SANDBOX", "off");
    await expect(new Sandbox().run(python(""))).rejects.toThrow(
      "bubblewrap or none",
    );
    vi.stubEnv("COHORT_SANDBOX", "none");
    expect((await new Sandbox().run(EXCESSES.loops[0])).status).toBe(
      "out of time",
    );
  },
);
