/** The names that weights have on a server. None is ever used for other weights. */

import { randomBytes } from "node:crypto";

/** Starts the names of one line's weights, and is the name of their folder. */
export function newPrefix(): string {
  return `cohort-${randomBytes(8).toString("hex")}`;
}

/** Null for a name or a label that is not Cohort's. */
export function prefixOf(name: string | null): string | null {
  return name?.match(/^cohort-[0-9a-f]{16}\b/)?.[0] ?? null;
}

export function versionName(prefix: string, version: number): string {
  return `${prefix}-v${version}`;
}

/**
 * Marks one load of all weights. If a server shows the same label before and after
 * a reply, it has neither restarted nor reloaded in between.
 */
export function newLabel(name: string): string {
  return `${name}@${randomBytes(4).toString("hex")}`;
}

export function isLabelOf(label: string | null, name: string): boolean {
  return label?.startsWith(`${name}@`) === true;
}

/** The test weights of the check before step 1. */
export function trialName(prefix: string): string {
  return `${prefix}-trial`;
}

/** The copy of the base model from which an all-weights job restores its servers. */
export function baseName(prefix: string): string {
  return `${prefix}-base`;
}
