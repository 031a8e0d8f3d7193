/** What `--model` and `--adapter` name: a model, and maybe an adapter on it. */

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../../lib/errors.ts";
import type { Options } from "../../lib/job/layers.ts";
import { TEMPLATE_FILE } from "../../lib/model/chat-template.ts";
import {
  ADAPTER_CONFIG,
  type BaseModel,
  peftBaseModel,
} from "../../lib/model/peft.ts";
import { CHECKPOINTS } from "../../lib/runs/checkpoints.ts";
import { isRunFolder, readRecord } from "../../lib/runs/record.ts";
import { BEST, FINAL, newestWeights } from "../../lib/runs/results.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";

export interface Target {
  base: BaseModel;
  /** A PEFT adapter's folder. */
  adapter: string | null;
  /** The run folder that the weights lie in. */
  run: string | null;
}

const WEIGHTS_OF_RUN = new RegExp(`/(${FINAL}|${BEST}|${CHECKPOINTS}/[^/]+)$`);

/** `model` is a Hub id, or the folder of a model, a run or an adapter. */
export function findTarget(model: string, onEvent: OnEvent): Target {
  if (!existsSync(model)) {
    return { base: { name: model, revision: null }, adapter: null, run: null };
  }
  const { folder, isAdapter, run } = weightsIn(model, onEvent);
  if (!isAdapter) {
    return { base: { name: folder, revision: null }, adapter: null, run };
  }
  const base = peftBaseModel(folder);
  const name = existsSync(base.name) ? resolve(base.name) : base.name;
  return { base: { ...base, name }, adapter: folder, run };
}

/** The target with the adapter that `--adapter` names, if it names one. */
export function withAdapter<Named extends Omit<Target, "base">>(
  target: Named,
  path: string | undefined,
  onEvent: OnEvent,
): Named {
  if (path === undefined) return target;
  if (target.adapter) {
    throw new InputError(
      `--adapter would be a second adapter, after ${target.adapter}. Give a base model with --model.`,
    );
  }
  const { folder, isAdapter, run } = weightsIn(path, onEvent);
  if (isAdapter) return { ...target, adapter: folder, run };
  throw new InputError(
    run && readRecord(run).job.lora === null
      ? `--adapter ${path} trained all weights, so it has no adapter. Give it with --model.`
      : `--adapter ${path} is neither a run folder nor a folder with ${ADAPTER_CONFIG}.`,
  );
}

/** What the weights were trained with, and are not the same model without. */
export function trainedWith({ adapter, run }: Omit<Target, "base">): Options {
  if (run) {
    const { job } = readRecord(run);
    const { stop, stopIds, stopAfterJson } = job.sampling;
    return {
      model: { quantize: job.model.quantize },
      precision: job.precision,
      template: job.template,
      sampling: { stop, stopIds, stopAfterJson },
    };
  }
  const path = adapter && join(adapter, TEMPLATE_FILE);
  return path && existsSync(path) ? { template: { path } } : {};
}

/** A run stands for its newest weights. Its `final`, `best` and checkpoints know it. */
export function weightsIn(
  path: string,
  onEvent: OnEvent,
): { folder: string; isAdapter: boolean; run: string | null } {
  const given = resolve(path);
  const above = given.replace(WEIGHTS_OF_RUN, "");
  const run = [given, above].find(isRunFolder);
  const folder =
    run === given
      ? newestWeights(run, (message) => onEvent({ type: "notice", message }))
      : given;
  return {
    folder,
    isAdapter: existsSync(join(folder, ADAPTER_CONFIG)),
    run: run ?? null,
  };
}
