/** Asks the Hugging Face Hub, or the mirror in `HF_ENDPOINT`, about a repository. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import {
  type CohortError,
  InputError,
  messageOf,
  OutageError,
} from "../errors.ts";
import { pathFromEnvironment } from "../setup/cache.ts";
import {
  NetworkError,
  type Patience,
  type Reply,
  retrying,
  send,
} from "../setup/http.ts";
import { COMMIT, DATASETS, hubHome, isDataset } from "./hub-cache.ts";

/** The Hub has no such repository, or will not let this user read it. */
export class HubRefusal extends InputError {
  override name = "HubRefusal";
}

export interface RemoteFile {
  name: string;
  /** Names the commit, so the file cannot change while it downloads. */
  url: string;
  commit: string;
  /** A SHA-256 for a large file, and otherwise its Git blob id. */
  checksum: string;
  size: number;
}

export function hubToken(): string | undefined {
  const file = pathFromEnvironment("HF_TOKEN_PATH") ?? join(hubHome(), "token");
  const stored = (): string =>
    existsSync(file) ? readFileSync(file, "utf8").trim() : "";
  return process.env.HF_TOKEN?.trim() || stored() || undefined;
}

export function hubIsOffline(): boolean {
  return /^(1|on|yes|true)$/i.test(process.env.HF_HUB_OFFLINE ?? "");
}

/** Null if the repository has no such file at that revision. */
export async function describeFile(
  repo: string,
  revision: string,
  name: string,
  patience: Patience,
): Promise<RemoteFile | null> {
  const reply = await retrying(patience, () =>
    send({
      url: fileUrl(repo, revision, name),
      method: "HEAD",
      token: hubToken(),
      stallMs: patience.stallMs,
      // The redirect to a large file's storage already says all that we need.
      stopAt: "x-linked-size",
    }),
  );
  await reply.body.dump();
  if (reply.status >= 400) {
    // A caching proxy sends no code, so there a 404 is all that we learn.
    const code = reply.header("x-error-code") ?? "EntryNotFound";
    if (reply.status === 404 && code === "EntryNotFound") return null;
    throw refusal(repo, revision, reply);
  }
  const commit = reply.header("x-repo-commit") ?? "";
  const etag = reply.header("x-linked-etag") ?? reply.header("etag") ?? "";
  const checksum = etag.replace(/^W\/|"/g, "");
  const size = reply.header("x-linked-size") ?? reply.header("content-length");
  // Both become file names in the cache.
  if (!COMMIT.test(commit) || !/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(checksum)) {
    throw new OutageError(
      `${endpoint().host} gave no commit and checksum for ${name} of ${repo}, as a Hub does. Check HF_ENDPOINT and any proxy, or download it yourself and name your copy.`,
    );
  }
  const url = fileUrl(repo, commit, name);
  return { name, url, commit, checksum, size: Number(size) || 0 };
}

/** One page of the API's `route` for a data set, and the query for the next page. */
export function askHub<Value>(
  repo: string,
  revision: string,
  route: string,
  schema: z.ZodType<Value>,
  patience: Patience,
): Promise<{ value: Value; nextQuery: string | null }> {
  const url = hubUrl(`api/${repo}/${route}`);
  return retrying(patience, async () => {
    const { stallMs } = patience;
    const reply = await send({
      url,
      method: "GET",
      token: hubToken(),
      stallMs,
    });
    if (reply.status >= 400) {
      await reply.body.dump();
      throw refusal(repo, revision, reply);
    }
    const text = await reply.body.text().catch((error: unknown) => {
      throw new NetworkError(`the connection broke: ${messageOf(error)}`);
    });
    // A mirror may link to the Hub itself, so only the link's query is followed.
    const link = /<[^>?]*(\?[^>]*)>\s*;\s*rel="?next\b/;
    const [, nextQuery = null] = link.exec(reply.header("link") ?? "") ?? [];
    try {
      return { value: schema.parse(JSON.parse(text)), nextQuery };
    } catch {
      throw new OutageError(
        `${endpoint().host} does not describe ${repo} as a Hub does. Check HF_ENDPOINT and any proxy, or download it yourself and name your copy.`,
      );
    }
  });
}

function refusal(repo: string, revision: string, reply: Reply): CohortError {
  const { host, origin } = endpoint();
  const signIn = hubToken()
    ? "check that your token (HF_TOKEN) is valid and may read it"
    : "set HF_TOKEN to a token that may read it";
  const code = reply.header("x-error-code");
  const set = isDataset(repo) ? repo.slice(DATASETS.length) : null;
  if (code === "GatedRepo") {
    return new HubRefusal(
      `${set ?? repo} is gated. Accept its terms at ${origin}/${repo}, and ${signIn}.`,
    );
  }
  if (code === "RevisionNotFound") {
    return new InputError(
      `${set ?? repo} has no revision "${revision}". Set ${set ? "the source's " : "model."}revision to one of its branches, tags or commits.`,
    );
  }
  if ([401, 403, 404].includes(reply.status)) {
    const fault = set
      ? `${set} is not a data set`
      : `${repo} is neither a folder here nor a model`;
    return new HubRefusal(
      `${fault} that ${host} will serve (HTTP ${reply.status}). Check the spelling. If the ${set ? "set" : "model"} is private or gated, ${signIn}.`,
    );
  }
  return new OutageError(`${host} answered HTTP ${reply.status} for ${repo}.`);
}

function endpoint(): URL {
  const url = process.env.HF_ENDPOINT || "https://huggingface.co";
  if (/^https?:\/\//.test(url) && URL.canParse(url)) return new URL(url);
  throw new InputError(`HF_ENDPOINT is "${url}", which is not an HTTP(S) URL.`);
}

function fileUrl(repo: string, revision: string, name: string): string {
  const file = [revision, ...name.split("/")].map(encodeURIComponent);
  return hubUrl(`${repo}/resolve/${file.join("/")}`);
}

function hubUrl(path: string): string {
  return `${endpoint().href.replace(/\/+$/, "")}/${path}`;
}
