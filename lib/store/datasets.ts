/**
 * The run store's uploads. One appears whole or not at all, and never changes.
 * Its id comes from its team, name and bytes, so a repeat stores nothing new.
 *
 *     datasets/TEAM/ID/dataset.json   what it is
 *     datasets/TEAM/ID/file/NAME      its bytes, under the name that messages use
 */

import { createHash, randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
} from "node:fs";
import { open } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { show } from "../data/values.ts";
import { InputError, OutageError } from "../errors.ts";
import { flush, PARTIAL, remove, writeJson } from "../runs/durable.ts";
import { readStored } from "../runs/stored.ts";
import { asOutage } from "./outage.ts";

const DATASET_FORMAT = 1;

/** A team's name is also a folder's. */
export const TEAM = /^[A-Za-z0-9][\w.-]{0,63}$/;
const DATASET_ID = /^data-[0-9a-f]{20}$/;

/** Before an id, in a job's data path. */
export const UPLOAD = "upload:";

const RECORD = "dataset.json";
const FILE = "file";
const MAX_NAME_BYTES = 255;
/** Far longer than any request may take, so such a draft's process has died. */
const ABANDONED_MS = 24 * 3600 * 1000;

const recordSchema = z.object({
  format: z.literal(DATASET_FORMAT),
  id: z.string(),
  team: z.string(),
  name: z.string().refine(isFileName, "is not a file's name"),
  bytes: z.int(),
  sha256: z.string(),
  createdAt: z.iso.datetime(),
});

export type StoredDataset = z.output<typeof recordSchema>;

export class DatasetStore {
  readonly #root: string;

  constructor(dataFolder: string) {
    this.#root = resolve(dataFolder, "datasets");
  }

  /** If `chunks` or the disk fails, nothing is left. `created` is false for a repeat. */
  async add(
    { team, name }: Pick<StoredDataset, "team" | "name">,
    chunks: AsyncIterable<Uint8Array>,
  ): Promise<{ stored: StoredDataset; created: boolean }> {
    checkName(name);
    const draft = join(this.#root, `.${randomUUID()}${PARTIAL}`);
    try {
      mkdirSync(join(draft, FILE), { recursive: true });
      this.#sweep();
      const content = await save(chunks, join(draft, FILE, name));
      const hash = createHash("sha256");
      hash.update(`${team}\n${name}\n${content.sha256}`);
      const id = `data-${hash.digest("hex").slice(0, 20)}`;
      const createdAt = new Date().toISOString();
      const record = { id, team, name, ...content, createdAt };
      writeJson(join(draft, RECORD), { format: DATASET_FORMAT, ...record });
      const created = this.#commit(draft, join(this.#folderOf(team), id));
      const stored = this.get(team, id);
      if (!stored) throw new OutageError(`${id} was deleted as it was made.`);
      return { stored, created };
    } catch (error) {
      throw asOutage(error);
    } finally {
      if (existsSync(draft)) remove(draft);
    }
  }

  /** Null if the team has no such upload. */
  get(team: string, id: string): StoredDataset | null {
    if (!DATASET_ID.test(id)) return null;
    const file = join(this.#folderOf(team), id, RECORD);
    if (!existsSync(file)) return null;
    try {
      const schema = recordSchema.extend({ id: z.literal(id) });
      const stored = readStored(file, DATASET_FORMAT, schema);
      // Some file systems give `Lab` and `lab` one folder.
      return stored.team === team ? stored : null;
    } catch (error) {
      if (existsSync(file)) throw error;
      return null;
    }
  }

  ids(team: string): string[] {
    const folder = this.#folderOf(team);
    const names = existsSync(folder) ? readdirSync(folder) : [];
    return names.filter((name) => DATASET_ID.test(name));
  }

  file({ team, id, name }: StoredDataset): string {
    return join(this.#folderOf(team), id, FILE, name);
  }

  remove({ team, id }: StoredDataset): void {
    const folder = join(this.#folderOf(team), id);
    const leftover = join(this.#root, `.${randomUUID()}${PARTIAL}`);
    try {
      renameSync(folder, leftover);
      remove(leftover);
    } catch (error) {
      if (existsSync(folder)) throw asOutage(error);
    }
  }

  #folderOf(team: string): string {
    if (!TEAM.test(team)) throw new InputError(`${show(team)} is not a team.`);
    return join(this.#root, team);
  }

  #commit(draft: string, folder: string): boolean {
    mkdirSync(dirname(folder), { recursive: true });
    try {
      renameSync(draft, folder);
    } catch (error) {
      if (existsSync(folder)) return false;
      throw error;
    }
    for (const parent of [dirname(folder), this.#root, dirname(this.#root)]) {
      flush(parent);
    }
    return true;
  }

  /** Removes what killed processes left. A draft's dot keeps it apart from teams. */
  #sweep(): void {
    for (const name of readdirSync(this.#root)) {
      if (!name.startsWith(".") || !name.endsWith(PARTIAL)) continue;
      const draft = join(this.#root, name);
      const stats = statSync(draft, { throwIfNoEntry: false });
      if (stats && Date.now() - stats.mtimeMs > ABANDONED_MS) remove(draft);
    }
  }
}

function isFileName(name: string): boolean {
  const odd = /^\.{0,2}$|[/\\\p{Cc}\p{Cs}\p{Bidi_Control}]/u.test(name);
  return !odd && Buffer.byteLength(name) <= MAX_NAME_BYTES;
}

function checkName(name: string): void {
  if (isFileName(name)) return;
  throw new InputError(
    `${show(name)} is not a file's name. Give one such as problems.jsonl, with no folder or control character, of at most ${MAX_NAME_BYTES} bytes.`,
  );
}

async function save(
  chunks: AsyncIterable<Uint8Array>,
  file: string,
): Promise<Pick<StoredDataset, "bytes" | "sha256">> {
  const hash = createHash("sha256");
  let bytes = 0;
  const handle = await open(file, "wx");
  try {
    for await (const chunk of chunks) {
      hash.update(chunk);
      bytes += chunk.length;
      await handle.appendFile(chunk);
    }
    await handle.sync();
  } finally {
    await handle.close();
  }
  flush(dirname(file));
  return { bytes, sha256: hash.digest("hex") };
}
