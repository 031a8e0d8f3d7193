/** The rows of a Hub set's split. A shard is downloaded when its rows are wanted. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError, OutageError } from "../../errors.ts";
import { HubRefusal } from "../../model/hub.ts";
import { DATASETS, RepoCache } from "../../model/hub-cache.ts";
import { HUB_ID, REVISION } from "../../model/locate.ts";
import { ensureFile, transferring } from "../../model/snapshot.ts";
import { PATIENCE } from "../../setup/http.ts";
import type { Split } from "../define.ts";
import { readFileRows } from "../formats/file.ts";
import type { RawRow, TextFile } from "../formats/format.ts";
import type { Following } from "../pace.ts";
import type { HubSource } from "../source.ts";
import { printable, show, showAll } from "../values.ts";
import { commitOf, pathsAt, requireOnline } from "./listing.ts";
import { type Splits, splitsOf } from "./splits.ts";

/** By `NAME@REVISION`, as a job asks for a set: the `NAME@COMMIT` that it got. */
export type Revisions = Record<string, string>;

interface HubReading extends Following, Pick<TextFile, "knownColumns"> {
  split: Split;
  revisions: Revisions;
  onNotice(message: string): void;
}

interface OpenSet {
  name: string;
  commit: string;
  files: string[];
  /** Gives the file's path in the cache. */
  fetch(file: string): Promise<string>;
}

const CARD = "README.md";

export async function* hubRows(
  source: HubSource,
  reading: HubReading,
): AsyncGenerator<RawRow> {
  const { revisions, knownColumns } = reading;
  const key = `${source.name}@${source.revision ?? "main"}`;
  const [name = source.name, commit] = revisions[key]?.split("@") ?? [];
  const revision = commit ?? source.revision;
  const set = await openSet({ ...source, name, revision }, reading).catch(
    (error: unknown) => {
      const { fallback } = source;
      if (commit || !fallback || !(error instanceof HubRefusal)) throw error;
      reading.onNotice(`${error.message} Reading ${fallback} instead.`);
      const other = { ...source, name: fallback, revision: undefined };
      return openSet(other, reading);
    },
  );
  revisions[key] = `${set.name}@${set.commit}`;
  for (const file of set.files) {
    const name = printable(`${set.name}/${file}`);
    yield* readFileRows(await set.fetch(file), { name, knownColumns });
  }
}

async function openSet(
  source: HubSource,
  { split, onNotice, onProgress = () => {} }: HubReading,
): Promise<OpenSet> {
  const { name, config, revision = "main" } = source;
  if (!HUB_ID.test(name)) {
    throw new InputError(`${show(name)} is not a Hub id such as openai/gsm8k.`);
  }
  if (!REVISION.test(revision)) {
    throw new InputError(`${show(revision)} is not a branch, tag or commit.`);
  }
  const repo = DATASETS + name;
  const cache = new RepoCache(repo);
  const transfer = { repo, cache, onProgress, patience: PATIENCE };
  const commit = await transferring(transfer, () =>
    commitOf(transfer, revision, onNotice),
  );
  const paths = await transferring(transfer, () => pathsAt(transfer, commit));
  const fetch = (file: string): Promise<string> =>
    transferring(transfer, async () => {
      if (!cache.has(commit, file)) requireOnline(transfer);
      if (await ensureFile(transfer, commit, file)) {
        return join(cache.snapshot(commit), file);
      }
      throw new OutageError(`${name} lists ${show(file)}, but lacks it.`);
    });
  const card = paths.includes(CARD)
    ? readFileSync(await fetch(CARD), "utf8")
    : "";
  const splits = splitsOf(name, config, paths, card.replace(/\r\n/g, "\n"));
  const files = filesOf(splits, source, split);
  // A gated set shows its listing and card to all, and refuses only its files.
  for (const file of files.slice(0, 1)) await fetch(file);
  return { name, commit, files, fetch };
}

function filesOf(splits: Splits, source: HubSource, use: Split): string[] {
  const names = [...splits.keys()].filter((name) => splits.get(name)?.length);
  if (names.length === 0) {
    throw new InputError(
      `${source.name} has no JSON, CSV, TSV or Parquet files${source.config ? " in that config" : ""}. If the Hub has converted it, set revision: refs/convert/parquet.`,
    );
  }
  const usual = use === "eval" ? ["test", "validation"] : ["train"];
  const wanted = source.split ? [source.split] : usual;
  const split = wanted.find((name) => names.includes(name));
  if (split !== undefined) return splits.get(split) ?? [];
  const slice = /[[+]/.test(source.split ?? "")
    ? " For a part of a split use limit, and for several use a mixture."
    : "";
  throw new InputError(
    `${source.name} has no split ${showAll(wanted, " or ")}. Set split to ${showAll(names, " or ")}.${slice}`,
  );
}
