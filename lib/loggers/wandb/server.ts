/** Which W&B server a job logs to, and with which key. */

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { InputError } from "../../errors.ts";
import { WANDB_SERVER, type WandbOptions } from "../../job/sections/loggers.ts";
import { serverUrl } from "../../job/sections/servers.ts";
import {
  locateServer,
  type Server,
  type Servers,
} from "../../servers/registry.ts";

const HOSTED = "https://api.wandb.ai";

/** Throws an `InputError` if the server is not admitted, or has no key. */
export function wandbServer(
  { server }: WandbOptions,
  servers: Servers,
): Server {
  if (server || !servers.anyUrl || servers.registered.has(WANDB_SERVER)) {
    return locateServer(server ?? { name: WANDB_SERVER }, servers);
  }
  const { WANDB_BASE_URL, WANDB_API_KEY } = process.env;
  const url = WANDB_BASE_URL || HOSTED;
  if (!serverUrl.safeParse(url).success) {
    throw new InputError(
      "WANDB_BASE_URL must be an http:// or https:// URL with no password or key in it.",
    );
  }
  const key = WANDB_API_KEY?.trim() || savedKey(new URL(url).host);
  if (key) return { label: url, url, key };
  throw new InputError(
    `loggers.wandb needs a key for ${url}. Set WANDB_API_KEY, run \`wandb login\`, or set loggers.wandb=false.`,
  );
}

/** `wandb login` saves it as a password in the user's netrc file. */
function savedKey(host: string): string | null {
  let text: string;
  try {
    text = readFileSync(process.env.NETRC || join(homedir(), ".netrc"), "utf8");
  } catch {
    return null;
  }
  const entry = text
    .replace(/^\s*#.*/gm, "")
    .split(/(?:^|\s)(?:machine|default)(?=\s)/)
    .find((words) => words.trim().split(/\s/)[0] === host);
  return /\spassword\s+"?([^\s"]+)/.exec(entry ?? "")?.[1] ?? null;
}
