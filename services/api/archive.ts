/** A folder of weights as one ZIP file, since a browser saves one file at a time. */

import type { FileHandle } from "node:fs/promises";
import { basename, dirname } from "node:path";
import type { Readable } from "node:stream";
import { ZipFile } from "yazl";
import { archiveQuerySchema } from "../../lib/api/schemas.ts";
import { openArtifact } from "./artifacts.ts";
import type { Api, Context } from "./context.ts";
import { Refusal } from "./refusals.ts";
import { artifactFile, listArtifacts } from "./run-files.ts";
import { findJob, jobParamsSchema } from "./team-jobs.ts";

const ZIP = "application/zip";

export function archiveRoute(app: Api, { store }: Context): void {
  app.get(
    "/v1/jobs/:id/archive",
    {
      exposeHeadRoute: false,
      schema: {
        operationId: "downloadArchive",
        tags: ["Results"],
        summary: "Download a folder of weights as a ZIP file",
        params: jobParamsSchema,
        querystring: archiveQuerySchema,
      },
      config: {
        download: true,
        documented: {
          response: {
            200: {
              description: "The folder's files, not compressed.",
              content: {
                [ZIP]: { schema: { type: "string", format: "binary" } },
              },
            },
          },
        },
      },
    },
    async (request, reply) => {
      const { id } = findJob(store, request);
      const run = store.runFolder(id);
      const { folder } = request.query;
      const files = listArtifacts(run).filter(
        ({ path }) => path.includes("/") && dirname(path) === folder,
      );
      if (files.length === 0) {
        throw new Refusal(
          "not-found",
          "The job has no such folder now. Its artifacts route lists the files that it has.",
        );
      }

      const zip = new ZipFile();
      const output = zip.outputStream as Readable;
      zip.on("error", (error) => output.destroy(error));
      // All are opened first, so a checkpoint that is pruned meanwhile stays whole.
      const handles: FileHandle[] = [];
      const close = (): void => {
        for (const handle of handles) handle.close().catch(() => {});
      };
      reply.raw.once("close", close);
      for (const { path, modifiedAt } of files) {
        const handle = await openArtifact(artifactFile(run, path));
        handles.push(handle);
        const { size } = await handle.stat();
        const entry = { size, mtime: new Date(modifiedAt), compress: false };
        zip.addReadStreamLazy(basename(path), entry, (give) => {
          if (reply.raw.destroyed) return close();
          const bytes = handle.createReadStream();
          give(
            null,
            bytes.on("error", (error) => output.destroy(error)),
          );
        });
      }
      zip.end();
      if (reply.raw.destroyed) close();
      const name = `${id}-${basename(folder)}.zip`;
      return reply
        .type(ZIP)
        .header("content-disposition", `attachment; filename="${name}"`)
        .send(output);
    },
  );
}
