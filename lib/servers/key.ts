/** Where an entry of the servers file says that its key is, and the reading of it. */

import { readFileSync } from "node:fs";
import { z } from "zod";
import { decodeText } from "../data/lines.ts";
import { InputError, isSystemError } from "../errors.ts";
import { variableName } from "../job/sections/servers.ts";

interface KeySource {
  keyVariable?: string | undefined;
  keyFile?: string | undefined;
}

export const keySettings = {
  keyVariable: variableName.optional(),
  keyFile: z.string().min(1).optional(),
};

export const oneKeySource = z.refine<KeySource>(
  ({ keyVariable, keyFile }) => !(keyVariable && keyFile),
  "give keyVariable or keyFile, not both.",
);

export function keyOf(
  { keyVariable, keyFile }: KeySource,
  label: string,
): string | null {
  const place = keyVariable ? `the variable ${keyVariable}` : "its keyFile";
  const refuse = (fault: string): never => {
    throw new InputError(`The key for ${label}: ${place} ${fault}.`);
  };
  let key = keyVariable && process.env[keyVariable];
  try {
    if (keyFile) key = decodeText(readFileSync(keyFile), place);
  } catch (error) {
    // The system's own message quotes the path, which may be the key itself.
    refuse(
      `cannot be read (${isSystemError(error) ? error.code : "it is not text"})`,
    );
  }
  if (!keyVariable && !keyFile) return null;
  key = key?.trim() || refuse("is empty or not set");
  // Anything else would be refused by fetch, in a message that quotes it.
  return /^[ -~]+$/.test(key) ? key : refuse("must be one line of ASCII");
}
