/** Every file, Hub set and generator that a job names, mixed ones included. */

import { expandSource, type SingleSource } from "./source.ts";
import { isMapping } from "./values.ts";

/** The option that holds a source, such as data.train.sources.1. */
export type SourcePath = (string | number)[];

const OPTIONS = [
  ["data", "train"],
  ["data", "eval"],
  ["sft", "data"],
] as const;

/**
 * `job` with each single source replaced by its edit. It may also be a layer that
 * has not been parsed: short forms are then expanded, and `Single` is `unknown`.
 */
export function mapSources<Options extends object, Single = SingleSource>(
  job: Options,
  edit: (source: NoInfer<Single>, path: SourcePath) => NoInfer<Single>,
): Options {
  const single = (value: unknown, path: SourcePath): unknown =>
    edit(expandSource(value) as Single, path);
  const mapped = (value: unknown, path: SourcePath): unknown => {
    const source = expandSource(value);
    if (!isMapping(source) || !Array.isArray(source.sources)) {
      return single(source, path);
    }
    const sources = source.sources.map((part, index) =>
      single(part, [...path, "sources", index]),
    );
    return { ...source, sources };
  };
  const result = { ...job };
  for (const [name, key] of OPTIONS) {
    const section: unknown = Reflect.get(result, name);
    if (!isMapping(section) || (section[key] ?? null) === null) continue;
    const source = mapped(section[key], [name, key]);
    Reflect.set(result, name, { ...section, [key]: source });
  }
  return result;
}

export function sourcesOf(
  job: object,
): { source: SingleSource; path: SourcePath }[] {
  const found: { source: SingleSource; path: SourcePath }[] = [];
  mapSources(job, (source, path) => {
    found.push({ source, path });
    return source;
  });
  return found;
}

/** The file that a source reads, if it reads one. */
export function fileOf(source: SingleSource): string | undefined {
  return source.type === "hub" ? undefined : source.path;
}
