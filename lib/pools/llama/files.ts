/** A server's files, in a private folder that goes when this process does. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Quantize } from "../../engine/options.ts";
import { isSystemError, OutageError } from "../../errors.ts";
import type { Dtype } from "../../export/dtypes.ts";
import { writeGgufAdapter } from "../../export/gguf/adapter.ts";
import { writeGgufModel } from "../../export/gguf/model.ts";
import type { Adapter } from "../../model/adapter.ts";
import type { Architecture } from "../../model/architecture.ts";
import { idVocabulary } from "./vocabulary.ts";

export class LlamaFiles {
  readonly #folder = mkdtempSync(join(tmpdir(), "cohort-llama-"));
  readonly socket = join(this.#folder, "http.sock");
  /** Its input ends when we close it, or when the kernel does, even after SIGKILL. */
  readonly #sweeper = spawn(
    "/bin/sh",
    ["-c", 'read _; rm -rf -- "$0"', this.#folder],
    {
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    },
  );
  readonly #swept = once(this.#sweeper, "exit").catch(() => {});
  readonly #removing = new AbortController();
  readonly #architecture: Architecture;
  readonly #dtype: Dtype;
  #count = 0;

  constructor(architecture: Architecture, dtype: Dtype) {
    this.#architecture = architecture;
    this.#dtype = dtype;
    this.#sweeper.unref();
  }

  writeAdapter(adapter: Adapter): Promise<string> {
    return this.#write((file) =>
      writeGgufAdapter(file, adapter, this.#architecture),
    );
  }

  writeModel(folder: string, quantize?: Quantize): Promise<string> {
    const options = {
      dtype: this.#dtype,
      vocabulary: idVocabulary(this.#architecture.vocab),
      signal: this.#removing.signal,
    };
    return this.#write((file) =>
      writeGgufModel(file, { folder, quantize }, options),
    );
  }

  async removeAll(): Promise<void> {
    this.#removing.abort();
    this.#sweeper.ref();
    this.#sweeper.stdin.destroy();
    await this.#swept;
  }

  /** Under a name that no other weights will have. */
  async #write(write: (file: string) => Promise<unknown>): Promise<string> {
    this.#removing.signal.throwIfAborted();
    const file = join(this.#folder, `${this.#count++}.gguf`);
    try {
      await write(file);
      return file;
    } catch (error) {
      await rm(file, { force: true });
      if (!isSystemError(error) || error.code !== "ENOSPC") throw error;
      throw new OutageError(
        `${tmpdir()} has no room for llama.cpp's copy of the weights. Free some, or set TMPDIR to a larger disk.`,
      );
    }
  }
}
