/** The data that a submitted job may name. */

import {
  mapSources,
  type SourcePath,
  sourcesOf,
} from "../../data/job-sources.ts";
import type { HubSource, SingleSource } from "../../data/source.ts";
import { show } from "../../data/values.ts";
import { DatasetStore, UPLOAD } from "../../store/datasets.ts";
import type { Problem } from "../problems.ts";
import type { Job } from "../schema.ts";
import { sharedFile } from "./files.ts";
import { admitsName, admitted, revisionProblems } from "./names.ts";
import { AdmissionError, problem, type Registry } from "./registry.ts";

export function dataProblems(
  job: Job,
  team: string,
  registry: Registry,
): Problem[] {
  return sourcesOf(job).flatMap(({ source, path }) => {
    if (source.type === "hub") return hubProblems(source, path, registry);
    return source.path === undefined || fileFor(source.path, team, registry)
      ? []
      : [unregistered(source.path, path)];
  });
}

/** An admitted job, with its data files as this machine has them. */
export function placeData(job: Job, team: string, registry: Registry): Job {
  return mapSources(job, (source, path): SingleSource => {
    if (source.type === "hub" || source.path === undefined) return source;
    const file = fileFor(source.path, team, registry);
    if (!file) throw new AdmissionError([unregistered(source.path, path)]);
    return { ...source, path: file };
  });
}

/** Null if the team may not use it. */
function fileFor(
  name: string,
  team: string,
  registry: Registry,
): string | null {
  if (!name.startsWith(UPLOAD)) return sharedFile(name, registry);
  const uploads = new DatasetStore(registry.dataFolder);
  const upload = uploads.get(team, name.slice(UPLOAD.length));
  return upload && uploads.file(upload);
}

function unregistered(name: string, path: SourcePath): Problem {
  return problem(
    [...path, "path"],
    `is ${show(name)}, which is neither an upload of your team nor a file that the operator has registered. Upload the file (cohort submit does, or POST /v1/datasets) and give the path that comes back.`,
  );
}

function hubProblems(
  source: HubSource,
  path: SourcePath,
  { hubSets }: Registry,
): Problem[] {
  const problems = (["name", "fallback"] as const).flatMap((key) => {
    const name = source[key];
    if (!name || admitsName(hubSets, name)) return [];
    const fault = `is ${show(name)}, which this cluster does not read. It admits: ${admitted(hubSets) || "no Hub set"}.`;
    return [problem([...path, key], fault)];
  });
  return problems.concat(
    revisionProblems(source.revision, [...path, "revision"]),
  );
}
