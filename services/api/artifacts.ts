/** Lists a job's files, and sends one whole or from where a download stopped. */

import { type FileHandle, open } from "node:fs/promises";
import { basename } from "node:path";
import { Readable } from "node:stream";
import { z } from "zod";
import {
  type Artifact,
  artifactListSchema,
  downloadHeadersSchema,
} from "../../lib/api/schemas.ts";
import { hasCode } from "../../lib/runs/durable.ts";
import type { Api, Context } from "./context.ts";
import { Refusal } from "./refusals.ts";
import {
  artifactFile,
  artifactOf,
  heldOutUpload,
  listArtifacts,
} from "./run-files.ts";
import { findJob, jobParamsSchema } from "./team-jobs.ts";

/** `end` is one past the last byte. */
interface Span {
  start: number;
  end: number;
}

const BINARY = "application/octet-stream";
const CHUNK_BYTES = 2 ** 18;
const content = { [BINARY]: { schema: { type: "string", format: "binary" } } };

export function artifactRoutes(app: Api, { store, datasets }: Context): void {
  app.get(
    "/v1/jobs/:id/artifacts",
    {
      schema: {
        operationId: "listArtifacts",
        tags: ["Results"],
        summary: "List the files of a job's run folder",
        params: jobParamsSchema,
        response: { 200: artifactListSchema },
      },
    },
    async (request) => {
      const stored = findJob(store, request);
      const items = listArtifacts(store.runFolder(stored.id));
      const heldOut = items.length > 0 && heldOutUpload(stored, datasets);
      return { items: heldOut ? [...items, heldOut.artifact] : items };
    },
  );

  app.get(
    "/v1/jobs/:id/artifacts/*",
    {
      schema: {
        operationId: "downloadArtifact",
        tags: ["Results"],
        summary: "Download a file, or a range of it",
        description: "HEAD gives the headers alone.",
        params: jobParamsSchema.extend({
          "*": z.string().describe("As the list of files gives it."),
        }),
        headers: downloadHeadersSchema,
      },
      config: {
        download: true,
        problems: ["range-not-satisfiable"],
        documented: {
          response: {
            200: { description: "The whole file.", content },
            206: { description: "The range.", content },
          },
        },
      },
    },
    async (request, reply) => {
      const path = request.params["*"];
      const stored = findJob(store, request);
      const heldOut = heldOutUpload(stored, datasets);
      // One descriptor gives the headers and the bytes, whatever replaces the file.
      const handle = await openArtifact(
        heldOut?.artifact.path === path
          ? heldOut.file
          : artifactFile(store.runFolder(stored.id), path),
      );
      const close = (): void => void handle.close().catch(() => {});
      if (reply.raw.destroyed) close();
      reply.raw.once("close", close);

      const file = artifactOf(path, await handle.stat({ bigint: true }));
      const range = rangeOf(request.headers, file);
      const { start, end } = range ?? { start: 0, end: file.bytes };
      if (range) {
        reply.code(206);
        reply.header(
          "content-range",
          `bytes ${start}-${end - 1}/${file.bytes}`,
        );
      }
      return reply
        .headers({
          "content-type": BINARY,
          "content-length": end - start,
          "content-disposition": `attachment; filename="${basename(path)}"`,
          "accept-ranges": "bytes",
          etag: file.etag,
        })
        .send(
          Readable.from(
            request.method === "HEAD" ? [] : chunksOf(handle, { start, end }),
            { objectMode: false },
          ),
        );
    },
  );
}

export async function openArtifact(file: string | null): Promise<FileHandle> {
  try {
    if (file) return await open(file, "r");
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
  }
  throw new Refusal(
    "not-found",
    "The job has no such file now. Its artifacts route lists those that it has.",
  );
}

/** Null for the whole file, which HTTP allows for any range that is not understood. */
function rangeOf(
  headers: z.output<typeof downloadHeadersSchema>,
  { bytes, etag }: Artifact,
): Span | null {
  const [, first, last] =
    /^bytes=(\d*)-(\d*)$/i.exec(headers.range ?? "") ?? [];
  if ((!first && !last) || (headers["if-range"] ?? etag) !== etag) return null;
  if (first && last && Number(last) < Number(first)) return null;
  const start = first ? Number(first) : Math.max(0, bytes - Number(last));
  const end = first && last ? Math.min(bytes, Number(last) + 1) : bytes;
  if (start < end) return { start, end };
  throw new Refusal("range-not-satisfiable", `The file has ${bytes} bytes.`, {
    headers: { "content-range": `bytes */${bytes}` },
  });
}

/** Throws if the file shrinks, which cuts the connection so that the client knows. */
async function* chunksOf(
  handle: FileHandle,
  { start, end }: Span,
): AsyncGenerator<Buffer> {
  for (let position = start; position < end; ) {
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - position));
    const { bytesRead } = await handle.read({ buffer, position });
    if (bytesRead === 0) throw new Error("The file shrank as it was sent.");
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}
