/** vLLM's routes that change its weights: adapters, and pause and reload. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Lora, readLora, readLoraConfig } from "./model.ts";
import type { Scheduler } from "./scheduler.ts";
import { isBefore, type Life, Refusal } from "./server.ts";
import type { VllmFlags } from "./vllm.ts";

/** Requests hold on to one, so that unloading its name does not disturb them. */
interface Loaded {
  path: string;
  lora: Lora;
}

export class Adapters {
  readonly named = new Map<string, Loaded>();
  /** A read within an engine step has failed. */
  fatal = false;
  /** The host's cache, with the most recently used last. */
  #resident: Loaded[] = [];
  #flags: Required<VllmFlags>;

  constructor(flags: Required<VllmFlags>) {
    this.#flags = flags;
  }

  /** An adapter that was evicted is read again, from whatever is at its path now. */
  use(loaded: Loaded): Lora {
    if (!this.#resident.includes(loaded)) {
      try {
        loaded.lora = this.#read(loaded.path);
      } catch {
        this.fatal = true;
        throw new Error("EngineCore encountered an issue.");
      }
    }
    this.#touch(loaded);
    return loaded.lora;
  }

  #touch(loaded: Loaded): void {
    const others = this.#resident.filter((other) => other !== loaded);
    const { maxCpuLoras, maxLoras } = this.#flags;
    this.#resident = [...others, loaded].slice(-(maxCpuLoras ?? maxLoras));
  }

  #read(path: string): Lora {
    const { enableLora, maxLoraRank, mount } = this.#flags;
    if (!enableLora) {
      throw new Error("LoRA is not enabled. Use --enable-lora to enable LoRA.");
    }
    if (!existsSync(join(mount(path), "adapter_config.json"))) {
      throw new Refusal(
        404,
        `Loading lora failed: No adapter found for ${path}`,
      );
    }
    const config = readLoraConfig(mount(path));
    const missing = ["r", "lora_alpha", "target_modules"].filter(
      (field) => !(field in config),
    );
    const fault = [
      missing.length > 0 && `Missing required configuration fields: ${missing}`,
      config.modules_to_save?.length &&
        "vLLM only supports modules_to_save being None.",
      config.use_dora && "vLLM does not yet support DoRA.",
      config.r > maxLoraRank &&
        `LoRA rank ${config.r} is greater than max_lora_rank ${maxLoraRank}.`,
      (config.bias ?? "none") !== "none" && "Adapter bias is not supported.",
    ].find(Boolean);
    if (fault) throw new Error(`Call to add_lora method failed: ${fault}`);
    const lora = readLora(mount(path));
    if (this.#flags.wrongPrefix) lora.tensors.clear();
    return lora;
  }

  routes(): Life["routes"] {
    const invalid = (message: string) =>
      new Refusal(400, message, "InvalidUserInput");
    return {
      "POST /v1/load_lora_adapter": ({ body }) => {
        const { lora_name: name, lora_path: path, load_inplace } = body;
        if (!name || !path) {
          throw invalid("Both 'lora_name' and 'lora_path' must be provided.");
        }
        if (this.named.has(name) && !load_inplace) {
          throw invalid(`The lora adapter '${name}' has already been loaded.`);
        }
        const read = { path, lora: this.#read(path) };
        const loaded = Object.assign(this.named.get(name) ?? {}, read);
        this.named.set(name, loaded);
        this.#touch(loaded);
        return `Success: LoRA adapter '${name}' added successfully.`;
      },
      "POST /v1/unload_lora_adapter": ({ body: { lora_name: name } }) => {
        if (!name) throw invalid("'lora_name' needs to be provided.");
        if (!this.named.delete(name)) {
          throw new Refusal(404, `The lora adapter '${name}' cannot be found.`);
        }
        return `Success: LoRA adapter '${name}' removed successfully.`;
      },
    };
  }
}

export function developmentRoutes(
  scheduler: Scheduler,
  { mount, version }: Required<VllmFlags>,
): Life["routes"] {
  let label = "default";
  return {
    // Its settings are in the query. A body is not read.
    "POST /pause": async ({ query }) => {
      const mode = query.get("mode") ?? "abort";
      if (!["abort", "wait", "keep"].includes(mode)) {
        throw new Refusal(400, `Invalid pause mode: ${mode}`);
      }
      scheduler.state = mode === "keep" ? "frozen" : "paused";
      if (mode === "abort") scheduler.abortAll();
      if (mode !== "keep") await scheduler.drained();
      if (query.get("clear_cache") !== "false") scheduler.clearCache();
      return { status: "paused" };
    },
    "POST /resume": () => {
      scheduler.state = "serving";
      return { status: "resumed" };
    },
    "GET /is_paused": () => ({ is_paused: scheduler.state !== "serving" }),
    // It neither pauses nor clears the prefix cache.
    "POST /collective_rpc": ({ body: { method, kwargs } }) => {
      if (method !== "reload_weights") {
        throw new Error(`Method '${method}' is not implemented.`);
      }
      const path = kwargs?.weights_path;
      scheduler.reload(path ? mount(path) : scheduler.checkpoint.folder);
      return { results: [null] };
    },
    "POST /reset_prefix_cache": ({ query }) => {
      const success =
        scheduler.running.size === 0 ||
        query.get("reset_running_requests") === "true";
      if (success) scheduler.clearCache();
      return { success };
    },
    ...(isBefore("0.26.0", version) && {
      "POST /update_weight_version": ({ body }) => {
        label = body.new_version;
        return { success: true, new_version: label };
      },
      "GET /weight_info": () => ({ weight_version: label }),
    }),
  };
}
