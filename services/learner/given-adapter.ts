/** The adapter that `lora.from` names, for a job to go on training. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import { lora as loraSchema } from "../../lib/job/sections/weights.ts";
import { type Adapter, adapterShape } from "../../lib/model/adapter.ts";
import type { Architecture } from "../../lib/model/architecture.ts";
import { ADAPTER_CONFIG, readPeftAdapter } from "../../lib/model/peft.ts";

/** Null if it names none. It is refused if the job asks for another shape. */
export function givenAdapter(
  lora: NonNullable<Job["lora"]>,
  architecture: Architecture,
): Adapter | null {
  if (lora.from === null) return null;
  if (!existsSync(join(lora.from, ADAPTER_CONFIG))) {
    throw new InputError(
      `lora.from: ${lora.from} has no ${ADAPTER_CONFIG}. Name a PEFT adapter's folder, such as a run's final/.`,
    );
  }
  const adapter = readPeftAdapter(lora.from, architecture);
  const { rank, rslora = false } = adapter;
  const agrees = {
    rank: lora.rank === rank,
    rslora: lora.rslora === rslora,
    alpha:
      adapterShape({ rank, rslora, alpha: lora.alpha }).alpha === adapter.alpha,
    targets: isDeepStrictEqual(adapterShape(lora).targets, adapter.targets),
  };
  const defaults = loraSchema.parse({});
  for (const key of ["rank", "rslora", "alpha", "targets"] as const) {
    if (agrees[key] || lora[key] === defaults[key]) continue;
    throw new InputError(
      `lora.${key} is ${JSON.stringify(lora[key])}, which is not what the adapter in ${lora.from} has. Leave it out: lora.from sets it.`,
    );
  }
  return adapter;
}
