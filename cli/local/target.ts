/** What `--model` and `--adapter` name: a base model, and maybe an adapter on it. */

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../../lib/errors.ts";
import {
  ADAPTER_CONFIG,
  type BaseModel,
  peftBaseModel,
} from "../../lib/model/peft.ts";
import { isRunFolder } from "../../lib/runs/record.ts";
import { newestAdapter } from "../../lib/runs/results.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";

export interface Target {
  base: BaseModel;
  /** A PEFT adapter's folder. */
  adapter: string | null;
}

/** `model` is a Hub id, a model's folder, a run folder or an adapter's folder. */
export function findTarget(model: string, onEvent: OnEvent): Target {
  const adapter = adapterIn(model, onEvent);
  const base = adapter
    ? peftBaseModel(adapter)
    : { name: model, revision: null };
  const name = existsSync(base.name) ? resolve(base.name) : base.name;
  return { base: { ...base, name }, adapter };
}

/** The target with the adapter that `--adapter` names, if it names one. */
export function withAdapter(
  target: Target,
  path: string | undefined,
  onEvent: OnEvent,
): Target {
  if (path === undefined) return target;
  if (target.adapter) {
    throw new InputError(
      `--adapter would be a second adapter, after ${target.adapter}. Give a base model with --model.`,
    );
  }
  const adapter = adapterIn(path, onEvent);
  if (adapter) return { ...target, adapter };
  throw new InputError(
    `--adapter ${path} is neither a run folder nor a folder with ${ADAPTER_CONFIG}.`,
  );
}

function adapterIn(path: string, onEvent: OnEvent): string | null {
  const folder = resolve(path);
  if (isRunFolder(folder)) {
    return newestAdapter(folder, (message) =>
      onEvent({ type: "notice", message }),
    );
  }
  return existsSync(join(folder, ADAPTER_CONFIG)) ? folder : null;
}
