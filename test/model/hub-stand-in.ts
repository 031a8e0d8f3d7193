/**
 * Answers as the Hub does: a small file by a redirect within the site, and a large
 * one by a redirect to storage on another origin, whose ETag is not a checksum.
 */

import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { packageRoot } from "../../lib/package.ts";
import { scratch } from "../setup/scratch.ts";
import { sendFile, serve } from "../setup/server.ts";

export const REPO = "owner/tiny";
export const COMMIT = "c0".repeat(20);

export function checksum(name: string, content: Buffer) {
  const hash = name.endsWith(".safetensors")
    ? createHash("sha256")
    : createHash("sha1").update(`blob ${content.length}\0`);
  return hash.update(content).digest("hex");
}

export function fixtureFiles(family: string) {
  const folder = join(packageRoot, "test/fixtures/models", family);
  return new Map(
    readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]),
  );
}

/** Starts the stand-in, and points the environment at it and at an empty cache. */
export async function startHub(family = "llama") {
  const state = {
    files: fixtureFiles(family),
    gatedBy: undefined as string | undefined,
    storageIsDown: false,
  };
  const storage = await serve((request, response) => {
    const content = state.files.get(request.url?.slice(1) ?? "");
    if (!content || state.storageIsDown) return response.writeHead(503).end();
    return sendFile(request, response.setHeader("etag", '"other"'), content);
  });
  const site = await serve((request, response) => {
    const refuse = (status: number, code: string) =>
      response.writeHead(status, { "x-error-code": code }).end();
    const [, cached, repo, revision = "", name = ""] =
      /^(\/cached)?\/(.+)\/resolve\/([^/]+)\/(.+)$/.exec(request.url ?? "") ??
      [];
    if (repo !== REPO) return refuse(401, "RepoNotFound");
    const { authorization } = request.headers;
    if (state.gatedBy && authorization !== `Bearer ${state.gatedBy}`) {
      return refuse(401, "GatedRepo");
    }
    if (!["main", "refs%2Fpr%2F1", COMMIT].includes(revision)) {
      return refuse(404, "RevisionNotFound");
    }
    const content = state.files.get(name);
    if (!content) return refuse(404, "EntryNotFound");
    if (cached) return sendFile(request, response, content);
    response.setHeader("x-repo-commit", COMMIT);
    response.setHeader("x-linked-etag", `"${checksum(name, content)}"`);
    if (!name.endsWith(".safetensors")) {
      return response
        .writeHead(307, { location: `/cached${request.url}` })
        .end();
    }
    response.setHeader("x-linked-size", content.length);
    return response
      .writeHead(302, { location: `${storage.url}/${name}` })
      .end();
  });

  const home = scratch();
  for (const name of ["TOKEN", "TOKEN_PATH", "HUB_CACHE", "HUB_OFFLINE"]) {
    vi.stubEnv(`HF_${name}`, undefined);
  }
  vi.stubEnv("HF_ENDPOINT", `${site.url}/`).stubEnv("HF_HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const cache = join(home, "hub/models--owner--tiny");
  return { state, site, storage, home, cache };
}
