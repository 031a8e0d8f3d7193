/** SGLang's routes that change its weights. They report a failure in their body. */

import { randomUUID } from "node:crypto";
import { type Lora, readLora, readLoraConfig } from "./model.ts";
import { type Scheduler, until } from "./scheduler.ts";
import { type Call, type Life, Refusal, send } from "./server.ts";
import type { SglangFlags } from "./sglang.ts";

interface Loaded {
  /** New at each load. The prefix cache goes by it. */
  id: string;
  path: string;
  lora: Lora;
}

export class SglangWeights {
  readonly adapters = new Map<string, Loaded>();
  version = "default";
  path: string;
  /** Every name that was ever loaded. */
  #paths = new Map<string, string>();
  #scheduler: Scheduler;
  #flags: Required<SglangFlags>;

  constructor(scheduler: Scheduler, flags: Required<SglangFlags>) {
    [this.#scheduler, this.#flags, this.path] = [scheduler, flags, flags.model];
  }

  /** A request for an adapter that was unloaded loads it again. */
  find(name: string): Loaded {
    if (!this.#flags.enableLora) {
      throw new Refusal(
        400,
        `LoRA adapter '${name}' was requested, but LoRA is not enabled. Please launch the server with --enable-lora flag.`,
      );
    }
    if (!this.#paths.has(name)) {
      throw new Refusal(
        400,
        `Got LoRA adapter that has never been loaded: ${name}`,
      );
    }
    try {
      if (!this.adapters.has(name)) this.#load(name, this.#paths.get(name));
    } catch (error) {
      const message = `Failed to implicitly load LoRA adapter ${name}: ${error.message}`;
      throw new Refusal(400, message);
    }
    return this.adapters.get(name);
  }

  #load(name: string, path: string): void {
    const { enableLora, maxLoraRank, loraTargetModules, mount } = this.#flags;
    if (!enableLora) {
      throw new Error(
        "LoRA is not enabled. Please set `--enable-lora` to enable LoRA.",
      );
    }
    if (this.adapters.has(name)) {
      throw new Error(
        `Failed to load LoRA adapter ${name} because it is already loaded`,
      );
    }
    const { r, target_modules, lora_alpha } = readLoraConfig(mount(path));
    const unplanned = (module: string) =>
      loraTargetModules !== "all" && !loraTargetModules.includes(module);
    if (r > maxLoraRank || target_modules.some(unplanned)) {
      throw new Error(
        `LoRA adapter ${name} with rank ${r} is incompatible with the current LoRA memory pool configuration. See \`--max-lora-rank\` and \`--lora-target-modules\`.`,
      );
    }
    // It does not read `use_rslora`.
    const lora = { ...readLora(mount(path)), scale: lora_alpha / r };
    this.adapters.set(name, { id: randomUUID(), path, lora });
    this.#paths.set(name, path);
  }

  async #unload(name: string): Promise<void> {
    const loaded = this.adapters.get(name);
    if (!this.adapters.delete(name)) {
      throw new Error(`LoRA with name ${name} does not exist.`);
    }
    const { running } = this.#scheduler;
    await until(() => [...running.values()].every((o) => o.adapter !== loaded));
  }

  async #update(body: Call["body"]): Promise<void> {
    const scheduler = this.#scheduler;
    const { state } = scheduler;
    if (body.abort_all_requests) scheduler.abortAll();
    try {
      if (state === "serving") {
        scheduler.state = "paused";
        await scheduler.drained();
      }
      scheduler.reload(this.#flags.mount(body.model_path));
      if (body.flush_cache !== false) scheduler.clearCache();
      this.version = body.weight_version ?? this.version;
      this.path = body.model_path;
    } finally {
      scheduler.state = state;
    }
  }

  routes(): Life["routes"] {
    const scheduler = this.#scheduler;
    const attempt =
      (
        act: (body: Call["body"]) => unknown,
        report: (said: string) => object,
      ) =>
      async ({ body, response }: Call) => {
        try {
          await act(body);
          send(response, 200, { success: true, ...report("") });
        } catch (error) {
          send(response, 400, { success: false, ...report(error.message) });
        }
      };
    const listed = (error_message: string) => ({
      error_message,
      loaded_adapters: Object.fromEntries(
        [...this.adapters].map(([name, { path }]) => [name, path]),
      ),
    });
    const flush = () => {
      if (scheduler.running.size > 0)
        throw new Refusal(400, "Requests are running.");
      scheduler.clearCache();
      return "Cache flushed.";
    };
    return {
      "POST /load_lora_adapter": attempt(
        (body) => this.#load(body.lora_name, body.lora_path),
        listed,
      ),
      "POST /unload_lora_adapter": attempt(
        (body) => this.#unload(body.lora_name),
        listed,
      ),
      "POST /update_weights_from_disk": attempt(
        (body) => this.#update(body),
        (message) => ({ message, num_paused_requests: 0 }),
      ),
      "POST /pause_generation": async ({ body: { mode = "abort" } }) => {
        scheduler.state = mode === "abort" ? "paused" : "frozen";
        if (mode === "retract") scheduler.clearCache();
        if (mode === "abort") {
          scheduler.abortAll();
          await scheduler.drained();
        }
        return { message: "Generation paused successfully.", status: "ok" };
      },
      "POST /continue_generation": () => {
        scheduler.state = "serving";
        return { message: "Generation continued successfully.", status: "ok" };
      },
      "GET /flush_cache": flush,
      "POST /flush_cache": flush,
    };
  }
}
