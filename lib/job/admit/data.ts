/** The data that a submitted job may name. */

import { existsSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { show } from "../../data/values.ts";
import { DatasetStore, UPLOAD } from "../../store/datasets.ts";
import type { Problem } from "../problems.ts";
import { registeredFile } from "../registered.ts";
import type { DataSource, Job } from "../schema.ts";
import { AdmissionError, problem, type Registry } from "./registry.ts";

const SPLITS = ["train", "eval"] as const;

export function dataProblems(
  job: Job,
  team: string,
  registry: Registry,
): Problem[] {
  return SPLITS.flatMap((split) => {
    const source = job.data[split];
    return source && !placed(source, team, registry)
      ? [unregistered(source, split)]
      : [];
  });
}

/** An admitted job, with its data files as this machine has them. */
export function placeData(job: Job, team: string, registry: Registry): Job {
  const place = (source: DataSource, split: string): DataSource => {
    const found = placed(source, team, registry);
    if (!found) throw new AdmissionError([unregistered(source, split)]);
    return found;
  };
  const train = place(job.data.train, "train");
  const heldOut = job.data.eval && place(job.data.eval, "eval");
  return { ...job, data: { ...job.data, train, eval: heldOut } };
}

/** Null if the team may not use it. A new type does not compile without a case. */
function placed(
  source: DataSource,
  team: string,
  { dataFolder, filesFolder }: Registry,
): DataSource | null {
  switch (source.type) {
    case "generator":
      return source;
    case "file": {
      const uploads = new DatasetStore(dataFolder);
      if (source.path.startsWith(UPLOAD)) {
        const upload = uploads.get(team, source.path.slice(UPLOAD.length));
        return upload && { ...source, path: uploads.file(upload) };
      }
      const path = registeredFile(filesFolder, source.path);
      // The run store may lie inside that folder, and holds other teams' files.
      return path && !inRunStore(path, dataFolder) ? { ...source, path } : null;
    }
  }
}

function inRunStore(realPath: string, dataFolder: string): boolean {
  return ["jobs", "datasets"]
    .map((name) => join(dataFolder, name))
    .some(
      (top) => existsSync(top) && realPath.startsWith(realpathSync(top) + sep),
    );
}

function unregistered(source: DataSource, split: string): Problem {
  const name = "path" in source ? source.path : source.type;
  return problem(
    ["data", split, "path"],
    `is ${show(name)}, which is neither an upload of your team nor a file that the operator has registered. Upload the file (cohort submit does, or POST /v1/datasets) and give the path that comes back.`,
  );
}
