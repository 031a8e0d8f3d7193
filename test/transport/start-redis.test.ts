import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect } from "node:net";
import { afterEach, expect, test, vi } from "vitest";
import { findRedisServer } from "../programs.ts";
import { eventually } from "./waiting.ts";

afterEach(() => vi.unstubAllEnvs());

test("the tests' Redis dies with a parent that is killed", async () => {
  const module = JSON.stringify(new URL("../redis.ts", import.meta.url));
  const script = `import { startRedis } from ${module}; console.log(JSON.stringify(await startRedis()));`;
  const flags = ["--import", "tsx", "--input-type=module", "-e", script];
  const parent = spawn(process.execPath, flags);
  const { port, folder } = JSON.parse((await once(parent.stdout, "data"))[0]);
  const listening = () =>
    new Promise((resolve) => {
      const socket = connect(port, "127.0.0.1", () => resolve(!!socket.end()));
      socket.on("error", () => resolve(false));
    });
  expect(await listening()).toBe(true);
  parent.kill("SIGKILL");
  await eventually(listening).toBe(false);
  rmSync(folder, { recursive: true });
});

test("with no server to be had, the error says how to install one", async () => {
  vi.stubEnv("PATH", "/nowhere");
  vi.stubEnv("COHORT_CACHE_DIR", "/nowhere");
  vi.stubEnv("COHORT_REDIS_SERVER", "");
  await expect(findRedisServer()).rejects.toThrow("apt install redis-server");
  vi.stubEnv("COHORT_REDIS_SERVER", "/nowhere/redis");
  await expect(findRedisServer()).rejects.toThrow("which does not run");
});
