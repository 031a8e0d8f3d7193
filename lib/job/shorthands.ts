/**
 * The long form of each option that may be written as one word. Anything else
 * passes through, for the schema to judge.
 */

import { basename, extname } from "node:path";
import { isMapping } from "../data/values.ts";

/** A reward's name has no dot and no slash, so anything with one is a path. */
function isPath(text: string): boolean {
  return /[./\\]/.test(text);
}

export function expandModel(value: unknown): unknown {
  return typeof value === "string" ? { name: value } : value;
}

export function expandData(value: unknown): unknown {
  return typeof value === "string" ? { train: value } : value;
}

export function expandSource(value: unknown): unknown {
  if (typeof value === "string") return { type: "file", path: value };
  return isMapping(value) && "path" in value
    ? { type: "file", ...value }
    : value;
}

/** `loss: grpo` is `loss: { type: grpo }`. */
export function expandType(value: unknown): unknown {
  return typeof value === "string" ? { type: value } : value;
}

export function expandRewards(value: unknown): unknown {
  return typeof value === "string" || isMapping(value) ? [value] : value;
}

export function expandReward(value: unknown): unknown {
  if (typeof value === "string") {
    return isPath(value) ? { type: "module", path: value } : { type: value };
  }
  return isMapping(value) && "path" in value
    ? { type: "module", ...value }
    : value;
}

/** A module's reward is named after its file, unless the job names it. */
export function withRewardName(value: unknown): unknown {
  return isMapping(value) && typeof value.path === "string"
    ? { name: basename(value.path, extname(value.path)), ...value }
    : value;
}
