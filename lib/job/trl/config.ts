/** A TRL config as its keys are read, with an account of what was not carried over. */

import { printable, show } from "../../data/values.ts";
import { InputError } from "../../errors.ts";
import type { Layer } from "../layers.ts";

/** Of hardware, logging and bookkeeping, so they cannot change what is learned. */
const INCIDENTAL =
  /^(vllm_(?!structured|guided)|ddp_|fsdp|deepspeed|ds3_|dataloader_(?!drop)|log(ging)?_|hub_|push_to_hub|torch_(compile|empty)|(gradient|activation)_checkpointing|(use_)?liger_|use_transformers_|trackio_|wandb_|do_(train|eval)$)|^(output_dir|overwrite_output_dir|report_to|project|attn_implementation|trust_remote_code|remove_unused_columns|per_device_eval_batch_size|num_completions_to_print|pad_to_multiple_of|cache_implementation|dataset_streaming|disable_tqdm|eval_on_start|tf32|use_cache|use_cpu|lora_task_type|bnb_4bit_quant_storage|accelerate_config)$/;

const ADVICE: Record<string, string> = {
  max_prompt_length:
    "Cohort never cuts a prompt. data.maxPromptTokens leaves long ones out.",
  resume_from_checkpoint:
    "lora.from starts from its adapter, and --resume goes on with Cohort's own runs.",
  load_in_8bit: "A base is kept at 16 bits, or at 4 with model.quantize.",
  max_tool_calling_iterations: "Tools belong to an environment.",
  data_seed: "One seed serves the data and the sampler.",
};

/** Python reads YAML 1.1, where these are booleans too. */
const WORDS: Record<string, boolean> = {
  yes: true,
  on: true,
  no: false,
  off: false,
};

export class TrlConfig {
  readonly #layer: Layer;
  readonly #read = new Set<string>();
  readonly #notes: string[] = [];

  constructor(layer: Layer) {
    this.#layer = layer;
  }

  /** Undefined where the key is absent or null. */
  value(key: string): unknown {
    this.#read.add(key);
    const { options } = this.#layer;
    return Object.hasOwn(options, key)
      ? (options[key] ?? undefined)
      : undefined;
  }

  /** To TRL, null turns a limit off. */
  isNull(key: string): boolean {
    return this.#layer.options[key] === null;
  }

  text(key: string): string | undefined {
    const value = this.value(key);
    if (value === undefined || typeof value === "string") return value;
    throw this.fault(key, `must be text, not ${show(value)}.`);
  }

  number(key: string): number | undefined {
    const value = this.value(key);
    if (value === undefined || typeof value === "number") return value;
    const number =
      typeof value === "string" && value.trim()
        ? Number(value.replaceAll("_", ""))
        : NaN;
    if (Number.isFinite(number)) return number;
    throw this.fault(key, `must be a number, not ${show(value)}.`);
  }

  flag(key: string): boolean | undefined {
    const value = this.value(key);
    if (value === undefined || typeof value === "boolean") return value;
    const meant = WORDS[String(value).toLowerCase()];
    if (typeof meant === "boolean") return meant;
    throw this.fault(key, `must be true or false, not ${show(value)}.`);
  }

  /** One item may stand for the list. */
  list(key: string): unknown[] | undefined {
    const value = this.value(key);
    return value === undefined ? undefined : [value].flat();
  }

  /** Says how the job differs from the config in this key. */
  note(key: string, difference: string): void {
    this.#notes.push(`${printable(key)}: ${difference}`);
  }

  fault(key: string, cause: string): InputError {
    return new InputError(`${this.#layer.placeOf([key])}: ${key} ${cause}`);
  }

  /** The notes, then each key that was set and never read. No value is quoted. */
  account(): string[] {
    const unread = Object.entries(this.#layer.options)
      .filter(
        ([key, value]) =>
          !this.#read.has(key) && value !== null && value !== false,
      )
      .map(([key]) => printable(key));
    const incidental = unread.filter((key) => INCIDENTAL.test(key));
    const lost = unread
      .filter((key) => !incidental.includes(key))
      .map(
        (key) =>
          `${key}: not carried over. ${Object.hasOwn(ADVICE, key) ? ADVICE[key] : "Cohort has no such option."}`,
      );
    const rest = `Left out, since they do not change what is learned: ${incidental.join(", ")}.`;
    return [...this.#notes, ...lost, ...(incidental.length > 0 ? [rest] : [])];
  }
}
