/** The flags that `cohort eval` and `cohort generate` share, as a job's options. */

import { resolve } from "node:path";
import type { DeviceSetting, Precision } from "../../lib/engine/engine.ts";
import type { Filters } from "../../lib/engine/requests.ts";
import type { Options } from "../../lib/job/layers.ts";
import { overrideLayer } from "../../lib/job/overrides.ts";
import { stacked } from "../../lib/job/stacking.ts";

export interface SamplingFlags extends Partial<Filters> {
  adapter?: string;
  seed?: number;
  maxTokens?: number;
  stop?: string[];
  stopIds?: number[];
  stopAfterJson?: boolean;
  template?: string;
  templateArgument?: string[];
  raw?: boolean;
  device?: DeviceSetting;
  precision?: Precision;
  quantize?: "nf4" | "none";
  json?: boolean;
}

/** A flag that is not given leaves its option as it is. */
export function withSamplingFlags(
  options: Options,
  flags: SamplingFlags,
): Options {
  const { topK, topP, minP, repetitionPenalty, maxTokens } = flags;
  const { stop, stopIds, stopAfterJson, seed, precision, raw } = flags;
  const path = flags.template && resolve(flags.template);
  const quantize = flags.quantize === "none" ? null : flags.quantize;
  const layers = (flags.templateArgument ?? []).map(
    (pair) => overrideLayer(`template.arguments.${pair}`, options).options,
  );
  const filters = { topK, topP, minP, repetitionPenalty };
  layers.push({
    seed,
    device: flags.device,
    precision,
    model: { quantize },
    sampling: { ...filters, maxTokens, stop, stopIds, stopAfterJson },
    template: { path, raw },
  });
  return layers.reduce(stacked, options);
}
