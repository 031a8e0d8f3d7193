import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findTool } from "../../lib/setup/tools.ts";
import { fetchWheel } from "../../lib/setup/wheel.ts";
import { scratch } from "./scratch.ts";
import { sendFile, serve } from "./server.ts";

const NAME = "tiny_lib-1.0-cp311-cp311-manylinux_2_27_x86_64.whl";

afterEach(() => {
  vi.unstubAllEnvs();
});

/** Points the real pip at an index on loopback that holds one small wheel. */
async function prepare({ onlyForPip = false, listed = true } = {}) {
  const source = scratch({
    "tiny_lib-1.0.dist-info/METADATA":
      "Metadata-Version: 2.1\nName: tiny-lib\nVersion: 1.0\n",
    "tiny_lib-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\n",
  });
  const zip = ["-m", "zipfile", "-c", NAME, "tiny_lib-1.0.dist-info"];
  spawnSync("python3", zip, { cwd: source });
  const content = readFileSync(join(source, NAME));
  const { url, requests } = await serve((request, response) => {
    const fromPip = request.headers["user-agent"]?.startsWith("pip/");
    if (!listed || (onlyForPip && !fromPip)) response.writeHead(403).end();
    else if (request.url?.endsWith(NAME)) sendFile(request, response, content);
    else {
      response.setHeader("content-type", "text/html");
      response.end(`<!DOCTYPE html><a href="/files/${NAME}">${NAME}</a>`);
    }
  });
  for (const name of Object.keys(process.env)) {
    if (name.startsWith("PIP_")) vi.stubEnv(name, undefined);
  }
  vi.stubEnv("PIP_CONFIG_FILE", "/dev/null")
    .stubEnv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    .stubEnv("PIP_NO_CACHE_DIR", "1")
    .stubEnv("PIP_INDEX_URL", `${url}/simple`);

  const wheel = {
    project: "tiny-lib",
    version: "1.0",
    platform: "manylinux_2_27_x86_64",
    sha256: createHash("sha256").update(content).digest("hex"),
  };
  const folder = scratch({ [`${NAME}.incomplete`]: content.subarray(0, 50) });
  const workshop = { command: findTool, onProgress() {} };
  const fetch = (changes = {}) =>
    fetchWheel({ ...wheel, ...changes }, folder, workshop);
  return { fetch, content, requests, source };
}

test("the download resumes from the link in pip's index", async () => {
  const { fetch, content, requests } = await prepare();
  expect(readFileSync(await fetch())).toEqual(content);
  const downloads = requests.filter(({ url }) => url?.endsWith(NAME));
  expect(downloads.map(({ headers }) => headers.range)).toEqual(["bytes=50-"]);
});

test("an index that admits only pip is left to pip", async () => {
  const { fetch, content } = await prepare({ onlyForPip: true });
  expect(readFileSync(await fetch())).toEqual(content);
});

test("a wheel in pip's find-links is used where it is", async () => {
  const { fetch, source } = await prepare({ listed: false });
  vi.stubEnv("PIP_FIND_LINKS", `file://${encodeURI(source)}`);
  expect(await fetch()).toBe(join(source, NAME));
});

test("a wheel with another checksum is refused by both routes", async () => {
  const { fetch } = await prepare();
  await expect(fetch({ sha256: "0".repeat(64) })).rejects.toThrow(
    /is not the wheel that Cohort pins/,
  );
});

test("an index that has nothing for us says what to check", async () => {
  const { fetch } = await prepare({ listed: false });
  await expect(fetch()).rejects.toThrow(/needs the network.*pip config list/);
});
