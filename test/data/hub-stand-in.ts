/**
 * The Hub's routes for data sets, as `huggingface_hub` calls them: a revision, a
 * tree in pages, and files, of which large ones are in storage on another origin.
 * Any other request is answered 400.
 */

import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { sendFile } from "../setup/server.ts";

const PAGE = 3;
const ROUTE =
  /^(\/cached)?\/(?:api\/datasets\/([^/]+\/[^/]+)\/(revision|tree)|datasets\/([^/]+\/[^/]+)\/resolve)\/([^/]+)(?:\/(.+))?$/;

const digest = (algorithm, ...parts) =>
  parts
    .reduce((hash, part) => hash.update(part), createHash(algorithm))
    .digest("hex");
const blobId = (bytes) => digest("sha1", `blob ${bytes.length}\0`, bytes);
const isLarge = (path) => /\.(parquet|gz)$/.test(path);

export class HubStandIn {
  /** By id: its branches, the files of each commit, and who may read it. */
  sets = new Map();
  /** Answers to give first, such as `[429, { "retry-after": "1" }]`. */
  faults = [];
  storageUrl = "";
  #stored = new Map();

  /** Commits `files` to a branch. `access` may have `private` or `gated`: a token. */
  push(id, files, { branch = "main", ...access } = {}) {
    const set = this.sets.get(id) ?? {
      branches: new Map(),
      commits: new Map(),
    };
    const commit = digest("sha1", id, String(set.commits.size));
    const contents = Object.entries(files).map(([path, content]) => [
      path,
      Buffer.from(content),
    ]);
    set.commits.set(commit, new Map(contents));
    set.branches.set(branch, commit);
    this.sets.set(id, { ...set, ...access });
    return commit;
  }

  storage = (request, response) => {
    const content = this.#stored.get(request.url);
    if (!content || request.headers.authorization) {
      return response.writeHead(400).end();
    }
    return sendFile(request, response, content);
  };

  site = (request, response) => {
    const fault = this.faults.shift();
    if (fault) return response.writeHead(...fault).end();
    const refuse = (status, code) =>
      response.writeHead(status, { "x-error-code": code }).end();
    const url = new URL(request.url, `http://${request.headers.host}`);
    const [, cached, apiId, route, fileId, revision, file] =
      ROUTE.exec(url.pathname) ?? [];
    if (!revision || (route && file)) return refuse(400, "BadRequest");

    const set = this.sets.get(apiId ?? fileId);
    const lacks = (token) =>
      token && request.headers.authorization !== `Bearer ${token}`;
    if (!set || lacks(set.private)) return refuse(401, "RepoNotFound");
    const commit = set.branches.get(decodeURIComponent(revision)) ?? revision;
    const files = set.commits.get(commit);
    if (!files) return refuse(404, "RevisionNotFound");
    response.setHeader("content-type", "application/json");
    if (route === "revision") {
      const siblings = [...files.keys()].map((rfilename) => ({ rfilename }));
      return response.end(JSON.stringify({ id: apiId, sha: commit, siblings }));
    }
    if (route === "tree") return tree(files, url, response);

    const path = (file ?? "").split("/").map(decodeURIComponent).join("/");
    if (lacks(set.gated) && path !== "README.md")
      return refuse(401, "GatedRepo");
    response.setHeader("x-repo-commit", commit);
    const content = /%2F/i.test(file) ? undefined : files.get(path);
    if (!content) return refuse(404, "EntryNotFound");
    const checksum = isLarge(path)
      ? digest("sha256", content)
      : blobId(content);
    if (cached) {
      return sendFile(
        request,
        response.setHeader("etag", `"${checksum}"`),
        content,
      );
    }
    response.setHeader("x-linked-etag", `"${checksum}"`);
    if (!isLarge(path)) {
      return response
        .writeHead(307, { location: `/cached${request.url}` })
        .end();
    }
    this.#stored.set(`/${checksum}`, content);
    const location = `${this.storageUrl}/${checksum}`;
    return response
      .writeHead(302, { location, "x-linked-size": content.length })
      .end();
  };
}

function tree(files, url, response) {
  const folders = new Set([...files.keys()].map(dirname));
  folders.delete(".");
  const recursive = /^true$/i.test(url.searchParams.get("recursive") ?? "");
  const entries = [
    ...[...folders].map((path) => ({
      type: "directory",
      path,
      oid: blobId(path),
      size: 0,
    })),
    ...[...files].map(([path, bytes]) => ({
      type: "file",
      path,
      oid: blobId(bytes),
      size: bytes.length,
    })),
  ].filter(({ path }) => recursive || !path.includes("/"));
  const start = Number(atob(url.searchParams.get("cursor") ?? btoa("0")));
  if (start + PAGE < entries.length) {
    url.searchParams.set("cursor", btoa(String(start + PAGE)));
    response.setHeader("link", `<${url}>; rel="next"`);
  }
  return response.end(JSON.stringify(entries.slice(start, start + PAGE)));
}
