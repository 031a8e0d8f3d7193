/** A job's files, by folder. */

import type { JSX } from "preact";
import type { Artifact } from "../../lib/api/schemas.ts";
import { jobPath, json } from "../api/requests.ts";
import { useResource } from "../api/resource.ts";
import { ago, bytes } from "../format.ts";
import { Download } from "../parts/download.tsx";
import { Loaded } from "../parts/loaded.tsx";
import type { TabProps } from "./job-page.tsx";

const TITLES: Record<string, string> = {
  final: "Final weights",
  best: "Weights of the best evaluation",
  tensorboard: "TensorBoard events",
  "": "Logs and results",
};

export function Files({ job, version }: TabProps): JSX.Element {
  const files = useResource(
    job.id,
    (signal) =>
      json<{ items: Artifact[] }>(jobPath(job.id, "artifacts"), { signal }),
    { version, gapMs: 2000 },
  );
  return (
    <Loaded of={files}>
      {({ items }) => {
        if (items.length === 0)
          return <p class="empty">There are no files yet.</p>;
        const newestFirst = items
          .map(folderOf)
          .sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
        return [...new Set([...Object.keys(TITLES), ...newestFirst])].map(
          (folder) => (
            <Folder
              key={folder}
              id={job.id}
              folder={folder}
              files={items.filter((file) => folderOf(file) === folder)}
            />
          ),
        );
      }}
    </Loaded>
  );
}

function Folder({
  id,
  folder,
  files,
}: {
  id: string;
  folder: string;
  files: Artifact[];
}): JSX.Element | null {
  if (files.length === 0) return null;
  const total = files.reduce((sum, file) => sum + file.bytes, 0);
  return (
    <table class="files">
      <thead>
        <tr>
          <th>{TITLES[folder] ?? folder}</th>
          <th class="wide-only" />
          <th class="numeric">
            {folder && (
              <Download path={jobPath(id, "archive")} query={{ folder }}>
                ZIP, {bytes(total)}
              </Download>
            )}
          </th>
        </tr>
      </thead>
      <tbody>
        {files.map((file) => (
          <tr key={file.path}>
            <td class="wraps">
              <Download path={jobPath(id, "artifacts", file.path)}>
                {file.path.split("/").at(-1)}
              </Download>
            </td>
            <td class="wide-only numeric muted">{ago(file.modifiedAt)}</td>
            <td class="numeric">{bytes(file.bytes)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function folderOf({ path }: Artifact): string {
  return path.split("/").slice(0, -1).join("/");
}
