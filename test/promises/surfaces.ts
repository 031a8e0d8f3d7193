/** Everything that users build on, each with its snapshot and its check. */

import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Document, isCollection, isScalar, parse, visit } from "yaml";
import { createProgram } from "../../cli/program.ts";
import { PROBLEMS } from "../../lib/api/problems.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { packageRoot } from "../../lib/package.ts";
import { jobInputDocument } from "../../services/api/openapi/job-input.ts";
import { startApi } from "../api/server.ts";
import { commandShape } from "./commands.ts";
import { exportsShape } from "./exports.ts";
import { group, restShape, schemaShape } from "./schemas.ts";
import { breaks, type Shape, type Way } from "./shape.ts";

export const SNAPSHOTS = join(packageRoot, "test/promises/snapshots");

export interface Surface {
  /** How the product now fails those who relied on the snapshot in `file`. */
  breaks(file: string): Promise<string[]>;
  write(file: string): Promise<void>;
}

/** By the name of its snapshot. */
export const SURFACES: Record<string, Surface> = {
  "exports.yaml": shaped("got", () =>
    exportsShape(
      join(packageRoot, "tsconfig.json"),
      join(packageRoot, "index.ts"),
    ),
  ),
  "job.yaml": shaped("given", jobShape),
  "cli.yaml": shaped("given", () => commandShape(createProgram())),
  "rest.yaml": shaped("got", apiShape),
  "protos.binpb": protos(join(packageRoot, "proto")),
};

function jobShape(): Shape {
  const [extending, whole] = jobInputDocument().anyOf;
  const properties = {
    extends: extending.properties.extends,
    ...whole.properties,
  };
  const shape = schemaShape({ ...whole, properties });
  // Some defaults follow from other options, which no schema can say.
  const least = { model: "a/b", data: "rows.jsonl" };
  const sft = { data: "rows.jsonl" };
  const jobs = {
    "(a least job)": least,
    "(with SFT)": { ...least, sft },
    "(with all weights)": { ...least, sft, lora: null },
  };
  const resolved = group(jobs, ([name, job]) => [
    name,
    { is: ["job"], default: resolveJob(job, "/") },
  ]);
  return { ...shape, parts: { ...shape.parts, ...resolved.parts } };
}

async function apiShape(): Promise<Shape> {
  const api = await startApi();
  const { body } = await api.get("/v1/openapi.json").finally(api.close);
  const shape = restShape(body, ["Job", "JobInput"]);
  const errors = group(PROBLEMS, ([code, { status }]) => [
    code,
    { is: [String(status)] },
  ]);
  return { ...shape, parts: { ...shape.parts, errors } };
}

export function shaped(way: Way, read: () => Shape | Promise<Shape>): Surface {
  let made: Promise<Shape> | undefined;
  const current = async () => (made ??= Promise.resolve(read()));
  return {
    async breaks(file) {
      const was = parse(readFileSync(file, "utf8"), { maxAliasCount: -1 });
      return breaks(was, await current(), way);
    },
    write: async (file) => writeFileSync(file, yamlOf(await current())),
  };
}

/** A line for each leaf, and parts that come again as aliases. */
function yamlOf(shape: Shape): string {
  const seen = new Map<string, object>();
  const shared = JSON.parse(JSON.stringify(shape), (key, value) => {
    const text = key === "parts" && !value.is?.length && JSON.stringify(value);
    if (!text || text.length < 100) return value;
    if (!seen.has(text)) seen.set(text, value);
    return seen.get(text);
  });
  const document = new Document(shared);
  document.commentBefore = " Written by `npm run pin`.";
  visit(document, (_, node) => {
    if (!isCollection(node)) return;
    const isLeaf = isCollection(node.get("is")) && !node.has("parts");
    const isList = node.items.every(isScalar);
    if (isList || (isLeaf && !isCollection(node.get("default"))))
      node.flow = true;
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

export function protos(folder: string): Surface {
  /** It exits with 100 when it has found something, and has said what. */
  function buf(...words: string[]): string[] {
    const { status, stdout, stderr } = spawnSync(
      join(packageRoot, "node_modules/.bin/buf"),
      words,
      { cwd: folder, encoding: "utf8" },
    );
    if (status !== 0 && status !== 100) throw new Error(`buf: ${stderr}`);
    return status === 0 ? [] : (stdout + stderr).trim().split("\n");
  }
  return {
    breaks: async (file) => buf("breaking", "--against", file),
    async write(file) {
      const faults = buf("build", "--exclude-source-info", "--output", file);
      if (faults.length > 0) throw new Error(faults.join("\n"));
    },
  };
}
