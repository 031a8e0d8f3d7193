/**
 * One line's weights in a pool's folder, as `PREFIX/NAME/`. No server hears of a
 * folder until it is whole, and nothing in it changes afterwards.
 */

import { existsSync, mkdirSync, utimesSync } from "node:fs";
import {
  copyFile,
  link,
  mkdir,
  readdir,
  realpath,
  rm,
  stat,
} from "node:fs/promises";
import { join, posix } from "node:path";
import type { Adapter } from "../model/adapter.ts";
import type { Architecture } from "../model/architecture.ts";
import { modelFiles } from "../model/model-files.ts";
import { type BaseModel, writePeftAdapter } from "../model/peft.ts";
import { claimedPrefixes } from "./claims.ts";
import { baseName, prefixOf } from "./names.ts";
import type { RemotePool } from "./pool.ts";

/** No reply runs this long, so a server has no more use for what a learner left. */
const ABANDONED_MS = 3_600_000;

export class Shelf {
  readonly prefix: string;
  readonly #pool: Pick<RemotePool, "folder" | "serverFolder">;

  constructor(
    pool: Pick<RemotePool, "folder" | "serverFolder">,
    prefix: string,
  ) {
    this.#pool = pool;
    this.prefix = prefix;
    mkdirSync(join(pool.folder, prefix));
  }

  /** Any line's weights, as the servers see them. */
  serverPath(name: string): string {
    return posix.join(this.#pool.serverFolder, prefixOf(name) ?? "", name);
  }

  /** The name of the base model that a line kept, unless it has been cleared away. */
  baseOf(prefix: string): string | null {
    const name = baseName(prefix);
    return existsSync(this.#path(name)) ? name : null;
  }

  /** Whether these weights were put here by a learner that has since gone. */
  isOrphan(name: string): boolean {
    const prefix = prefixOf(name);
    if (!prefix || claimedPrefixes(this.#pool.folder).has(prefix)) return false;
    return existsSync(join(this.#pool.folder, prefix));
  }

  /** Gives the new, empty folder. */
  async make(name: string): Promise<string> {
    await mkdir(this.#path(name));
    return this.#path(name);
  }

  async putAdapter(
    name: string,
    adapter: Adapter,
    architecture: Architecture,
    base: BaseModel,
  ): Promise<void> {
    // SGLang ignores `use_rslora`, so the scale is written as a plain alpha.
    const plain = { ...adapter, rslora: false, dropout: 0 };
    writePeftAdapter(await this.make(name), plain, architecture, base);
  }

  async putModel(name: string, from: string): Promise<void> {
    await linkModel(from, await this.make(name));
  }

  remove(name: string): Promise<void> {
    return rm(this.#path(name), { recursive: true, force: true });
  }

  /** Puts off the time at which it would count as abandoned. */
  touch(): void {
    const now = new Date();
    utimesSync(join(this.#pool.folder, this.prefix), now, now);
  }

  clear(prefix = this.prefix): Promise<void> {
    return rm(join(this.#pool.folder, prefix), {
      recursive: true,
      force: true,
    });
  }

  /** Clears what other learners left long ago. */
  async sweep(): Promise<void> {
    for (const name of await readdir(this.#pool.folder)) {
      if (prefixOf(name) !== name || !this.isOrphan(name)) continue;
      const { mtimeMs } = await stat(join(this.#pool.folder, name));
      if (Date.now() - mtimeMs > ABANDONED_MS) await this.clear(name);
    }
  }

  #path(name: string): string {
    return join(this.#pool.folder, prefixOf(name) ?? "", name);
  }
}

/** A model's files, by hard links where the file system allows. */
export async function linkModel(from: string, to: string): Promise<void> {
  for (const name of modelFiles(from)) {
    // The Hub's cache is symbolic links, which would lead nowhere on a server.
    const [source, copy] = [await realpath(join(from, name)), join(to, name)];
    await link(source, copy).catch(() => copyFile(source, copy));
  }
}
