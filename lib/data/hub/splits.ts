/**
 * Which files of a Hub repository make each split, by the rules of the `datasets`
 * library: the configs in its card, or else the names of its files and folders.
 */

import { basename, posix } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { InputError, messageOf } from "../../errors.ts";
import { extensionOf } from "../formats/file.ts";
import { printable, show, showAll } from "../values.ts";
import { matchesGlob } from "./glob.ts";

export type Splits = Map<string, string[]>;

/** In order of preference, for a repository that has its rows in several. */
const EXTENSIONS = [".parquet", ".jsonl", ".ndjson", ".json", ".csv", ".tsv"];
const NOT_DATA = /^(config|dataset_infos?|dataset_dict)\.json$/;

const KEYWORDS = {
  train: "train|training",
  validation: "validation|valid|dev|val",
  test: "test|testing|eval|evaluation",
};

const name = z.coerce.string();
const patterns = z.union([z.string(), z.array(z.string())]);
const cardSchema = z.object({
  configs: z
    .array(
      z.object({
        config_name: name,
        default: z.boolean().optional(),
        data_dir: z.string().optional(),
        data_files: z
          .union([patterns, z.array(z.object({ split: name, path: patterns }))])
          .optional(),
      }),
    )
    .nullish(),
});

type Config = NonNullable<z.output<typeof cardSchema>["configs"]>[number];

/** `card` is the text of the README, if there is one. */
export function splitsOf(
  repo: string,
  wanted: string | undefined,
  paths: string[],
  card: string,
): Splits {
  const files = paths.filter(isData).sort();
  const configs = configsIn(card, repo) ?? exportedConfigs(files);
  const { data_dir: folder = "", data_files } = pick(configs, wanted, repo);
  const matching = (given: string | string[]): string[] => [
    ...new Set(
      [given].flat().flatMap((pattern) => {
        const whole = posix.join(folder, pattern);
        return files.filter((file) => matchesGlob(whole, file));
      }),
    ),
  ];
  const splits: Splits = new Map();
  for (const entry of [data_files ?? []].flat()) {
    const { split, path } =
      typeof entry === "string" ? { split: "train", path: entry } : entry;
    splits.set(split, [...(splits.get(split) ?? []), ...matching(path)]);
  }
  const found = splits.size > 0 ? splits : splitsByName(matching("**"), folder);
  return new Map([...found].map(([split, all]) => [split, inOneFormat(all)]));
}

function isData(path: string): boolean {
  return (
    EXTENSIONS.includes(extensionOf(path)) &&
    !NOT_DATA.test(basename(path)) &&
    !/(^|\/)(\.|__[^/]*\/)/.test(path)
  );
}

function configsIn(card: string, repo: string): Config[] | null {
  const [, header] = /^\s*---[ \t]*\n(.*?)\n---/s.exec(card) ?? [];
  try {
    const yaml = parse(header ?? "", { uniqueKeys: false, logLevel: "error" });
    const { configs } = cardSchema.parse(yaml ?? {});
    return configs?.length ? configs : null;
  } catch (error) {
    const cause =
      error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new InputError(
      `The configs in the README of ${repo} cannot be read (${printable(cause.slice(0, 200))}). Download its files and name those.`,
    );
  }
}

/** The Hub's own Parquet export has no card, and is CONFIG/SPLIT/0000.parquet. */
function exportedConfigs(files: string[]): Config[] {
  const exported = /^[^/]+\/[^/]+\/\d{4}\.parquet$/;
  if (files.length === 0 || !files.every((file) => exported.test(file))) {
    return [{ config_name: "default" }];
  }
  const folders = [...new Set(files.map((file) => posix.dirname(file)))];
  return [...new Set(folders.map(posix.dirname))].map((config) => ({
    config_name: config,
    data_files: folders
      .filter((folder) => posix.dirname(folder) === config)
      .map((folder) => ({ split: basename(folder), path: `${folder}/*` })),
  }));
}

function pick(
  configs: Config[],
  wanted: string | undefined,
  repo: string,
): Config {
  const config = configs.find(({ config_name, default: isDefault }) =>
    wanted === undefined
      ? isDefault || config_name === "default" || configs.length === 1
      : config_name === wanted,
  );
  if (config) return config;
  const fault = wanted
    ? `has no config ${show(wanted)}`
    : "has several configs";
  const names = configs.map(({ config_name }) => config_name);
  throw new InputError(
    `${repo} ${fault}. Set config to ${showAll(names, " or ")}.`,
  );
}

/** The first rule that finds a file decides: shard names, folders, files, or all. */
function splitsByName(files: string[], folder: string): Splits {
  const byKeyword = (end: string): [string, RegExp][] =>
    Object.entries(KEYWORDS).map(([split, words]) => [
      split,
      new RegExp(`(^|[-._ 0-9/])(${words})${end}`),
    ]);
  const inner = (file: string): string =>
    posix.relative(`/${folder}`, `/${file}`);
  const shard = /^data\/([\w.]+)-\d{5}-of-\d{5}/;
  const sharded = files.flatMap((file) => shard.exec(inner(file))?.[1] ?? []);
  const rules: [string, RegExp][][] = [
    [...new Set(sharded)].map((split) => [
      split,
      new RegExp(`^data/${split}-\\d{5}-of-\\d{5}`),
    ]),
    byKeyword("([-._ 0-9][^/]*)?/"),
    byKeyword("[-._ 0-9][^/]*$"),
    [["train", /./]],
  ];
  for (const rule of rules) {
    const splits: Splits = new Map();
    for (const [split, pattern] of rule) {
      const found = files.filter((file) => pattern.test(inner(file)));
      if (found.length > 0) splits.set(split, found);
    }
    if (splits.size > 0) return splits;
  }
  return new Map();
}

/** The files of the commonest format, so that no row is read twice. */
function inOneFormat(files: string[]): string[] {
  return EXTENSIONS.map((extension) =>
    files.filter((file) => extensionOf(file) === extension),
  ).reduce((most, some) => (some.length > most.length ? some : most));
}
