/** `./.env`, for tokens and keys. A variable that is already set keeps its value. */

import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { decodeText, unreadable } from "../lib/data/lines.ts";

const FILE = ".env";

export function loadDotEnv(): void {
  for (const [name, value] of Object.entries(parseEnv(read()))) {
    process.env[name] ??= value;
  }
  process.stderr.write(`Read variables from ${FILE}\n`);
}

function read(): string {
  try {
    return decodeText(readFileSync(FILE), FILE);
  } catch (error) {
    throw unreadable(FILE, error);
  }
}
