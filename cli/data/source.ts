/** From a data command's argument and flags to rows. */

import { resolve } from "node:path";
import type { Pool } from "../../lib/data/pool.ts";
import { type Reading, readSource } from "../../lib/data/reading.ts";
import { type Fields, HUB, type SingleSource } from "../../lib/data/source.ts";
import { show } from "../../lib/data/values.ts";
import { InputError } from "../../lib/errors.ts";
import { progressTo, type Watch } from "../../lib/telemetry/events.ts";
import { CONVERTERS } from "../../recipes/converters.ts";
import type { DataFlags } from "./commands.ts";

/** Advice is worded for a job file. Here, these are flags. */
const AS_FLAGS: [RegExp, string][] = [
  [/\b(?:in )?data\.fields\.(prompt|gold)\b/g, "with --$1"],
  [/the source's decimalMark/g, "--decimal-mark"],
  [/(?<=[Ss]et )(?:the source's )?(config|split|revision)\b:?/g, "--$1"],
  [/the source's limit/g, "--limit"],
];

export function namedSource(name: string, flags: DataFlags): SingleSource {
  const { config, split, revision } = flags;
  if (name.startsWith(HUB)) {
    const id = name.slice(HUB.length);
    return { type: "hub", name: id, config, split, revision };
  }
  refuseFlags(
    { config, split, revision },
    `is for a Hub set, ${HUB}OWNER/NAME`,
  );
  return { type: "file", path: resolve(name) };
}

/** Refuses the first of `flags` that was given. */
export function refuseFlags(flags: object, reason: string): void {
  const [name] =
    Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (name === undefined) return;
  const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  throw new InputError(`--${flag} ${reason}.`);
}

export function fieldsFrom({ prompt, gold }: DataFlags): Fields {
  return { prompt: prompt ?? null, gold: gold ?? null, reply: null };
}

export async function readRows(
  source: SingleSource,
  flags: DataFlags & { seed?: number },
  needs: Reading["needs"],
  { signal, onEvent }: Watch,
): Promise<Pool> {
  const { convert, decimalMark, limit } = flags;
  if (convert !== undefined && !Object.hasOwn(CONVERTERS, convert)) {
    throw new InputError(
      `There is no converter named ${show(convert)}. The converters are: ${Object.keys(CONVERTERS).join(", ")}.`,
    );
  }
  const reading: Reading = {
    split: "train",
    option: null,
    seed: flags.seed ?? 0,
    system: flags.system ?? null,
    fields: fieldsFrom(flags),
    needs,
    rewards: [],
    revisions: {},
    signal,
    onProgress: progressTo(onEvent),
    onNotice: (message) => onEvent({ type: "notice", message }),
  };
  try {
    return await readSource(
      { ...source, convert, decimalMark, limit },
      reading,
    );
  } catch (error) {
    throw wordedForFlags(error);
  }
}

export function wordedForFlags(error: unknown): unknown {
  if (!(error instanceof InputError)) return error;
  return new InputError(
    AS_FLAGS.reduce((text, edit) => text.replace(...edit), error.message),
  );
}
