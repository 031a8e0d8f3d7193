/** How much memory this machine has, and has free, within a container's limit. */

import { freemem, totalmem } from "node:os";
import { allowedMemory } from "../../cgroups.ts";

export function totalMemory(): number {
  return Math.min(totalmem(), allowedMemory().total);
}

export function freeMemory(): number {
  return Math.min(freemem(), allowedMemory().free);
}
