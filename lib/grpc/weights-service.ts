/** Serves what a learner has published. A caller names files only by the manifest. */

import { setMaxListeners } from "node:events";
import { status } from "@grpc/grpc-js";
import { show } from "../data/values.ts";
import { InputError } from "../errors.ts";
import type { Line } from "../transport/messages.ts";
import type { MemoryWeights } from "../transport/weights.ts";
import type {
  FetchFileRequest,
  FetchFileResponse,
  GetManifestRequest,
  WatchVersionsRequest,
  WatchVersionsResponse,
  WeightsServiceServer,
} from "./generated/cohort/v1/weights.ts";
import { streaming, unary } from "./handlers.ts";
import {
  chunksOf,
  type Manifest,
  manifestOf,
  type Offered,
} from "./manifest.ts";
import { UnreachableError } from "./status.ts";

export function weightsService(
  published: MemoryWeights,
  closing: AbortSignal,
  onSent?: (bytes: number) => void,
): WeightsServiceServer {
  const manifests = new WeakMap<Offered, Promise<Manifest>>();
  setMaxListeners(0, closing);

  async function find(request: GetManifestRequest): Promise<Offered | null> {
    const line = lineOf(request);
    const { version } = request;
    return version === undefined
      ? published.baseModel(line)
      : published.fetch({ ...line, version });
  }

  async function getManifest(request: GetManifestRequest): Promise<Manifest> {
    const weights = await find(request);
    if (!weights) return { files: [], weights: undefined };
    const manifest = manifests.get(weights) ?? manifestOf(weights);
    manifests.set(weights, manifest);
    return manifest.catch(async (error) => {
      manifests.delete(weights);
      // If the files were deleted because they were withdrawn, that is the news.
      await find(request);
      throw error;
    });
  }

  async function* fetchFile(
    request: FetchFileRequest,
  ): AsyncGenerator<FetchFileResponse> {
    const { name, offset } = request;
    const { files } = await getManifest(request);
    const weights = await find(request);
    const file = files.find((listed) => listed.name === name);
    if (!weights || !file) {
      throw new InputError(`The manifest lists no file ${show(name)}.`);
    }
    if (offset > file.size) {
      throw new InputError(
        `${name} has ${file.size} bytes, so it has no offset ${offset}.`,
      );
    }
    try {
      for await (const chunk of chunksOf(weights, name, offset)) {
        await find(request);
        onSent?.(chunk.length);
        yield { chunk };
      }
    } catch (error) {
      await find(request);
      throw error;
    }
  }

  async function* watchVersions(
    request: WatchVersionsRequest,
    signal: AbortSignal,
  ): AsyncGenerator<WatchVersionsResponse> {
    const over = new AbortController();
    const end = (): void => over.abort();
    signal.addEventListener("abort", end);
    closing.addEventListener("abort", end);
    try {
      const versions = published.watch(lineOf(request), over.signal);
      for await (const version of versions) {
        yield { version: version ?? undefined };
      }
    } finally {
      closing.removeEventListener("abort", end);
    }
    // Ending with OK would say that the line has ended.
    if (over.signal.aborted) throw new UnreachableError("It is stopping.");
  }

  return {
    watchVersions: streaming(status.NOT_FOUND, watchVersions),
    getManifest: unary(status.NOT_FOUND, getManifest),
    fetchFile: streaming(status.NOT_FOUND, fetchFile),
  };
}

function lineOf({ line }: { line?: Line | undefined }): Line {
  if (line) return line;
  throw new InputError("The request needs a line: a job and an epoch.");
}
