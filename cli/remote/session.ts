/** A command's work with a client and a display, and the API's errors in its terms. */

import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { ApiError, isPassing } from "../../lib/client/api-error.ts";
import { CohortClient } from "../../lib/client/client.ts";
import { decodeText } from "../../lib/data/lines.ts";
import { CohortError, InputError } from "../../lib/errors.ts";
import { commandLine } from "../terminal/command-line.ts";
import type { Display } from "../terminal/display.ts";
import { watched } from "../terminal/watch.ts";
import { DEFAULT_URL, type RemoteFlags } from "./commands.ts";

export interface Remote {
  client: CohortClient;
  display: Display;
}

const MAX_TOKEN_BYTES = 4096;
/** Through a long outage, one fault is told this often. */
const REMINDER_MS = 60_000;

const ADVICE: Record<string, string> = {
  unreachable: "Is it running? --url or COHORT_URL says where it is.",
  unauthorized: "The token comes from --token-file or COHORT_TOKEN.",
};

export async function withRemote<Result>(
  flags: RemoteFlags,
  work: (remote: Remote) => Promise<Result>,
  lastWords?: () => string,
): Promise<Result> {
  const token = await tokenOf(flags);
  function begin(_: unknown, display: Display): Promise<Result> {
    const toldAt = new Map<string, number>();
    const onRetry = ({ code, message }: ApiError): void => {
      const now = performance.now();
      if (now - (toldAt.get(code) ?? -Infinity) < REMINDER_MS) return;
      toldAt.set(code, now);
      display.say(`${message} Trying again.`);
    };
    const url = flags.url || DEFAULT_URL;
    return work({ client: new CohortClient({ url, token, onRetry }), display });
  }
  return watched(begin, lastWords, { atOnce: true }).catch((error) => {
    throw error instanceof ApiError ? explained(error, flags) : error;
  });
}

/** Another command on the same cluster, to suggest. */
export function remoteCommand(words: string[], flags: RemoteFlags): string {
  const { url, tokenFile } = flags;
  const isImplied = !url || url === (process.env.COHORT_URL || DEFAULT_URL);
  return commandLine([
    ...words,
    ...(isImplied ? [] : ["--url", url]),
    ...(tokenFile === undefined ? [] : ["--token-file", tokenFile]),
  ]);
}

/** What the API refuses, and would refuse again, is bad input. */
function explained(error: ApiError, flags: RemoteFlags): CohortError {
  const { status, code, message, fields } = error;
  if (code === "job-not-found") {
    return new InputError(
      `Your team has no job with this id. To list those that it has:\n  ${remoteCommand(["jobs"], flags)}`,
    );
  }
  const lines = [
    message,
    ...fields.map((field) => field.message).filter((m) => !message.includes(m)),
    ...(Object.hasOwn(ADVICE, code) ? [ADVICE[code]] : []),
  ];
  const isRefusal = !isPassing(error) && (status ?? 500) < 500;
  return new (isRefusal ? InputError : CohortError)(lines.join("\n"));
}

async function tokenOf({
  tokenFile,
}: RemoteFlags): Promise<string | undefined> {
  if (tokenFile === undefined) return process.env.COHORT_TOKEN?.trim();
  // The name is never quoted, since it may be the token, given by mistake.
  const place = "--token-file";
  const bytes = await buffer(
    createReadStream(tokenFile, { end: MAX_TOKEN_BYTES }),
  ).catch(({ code }) => {
    throw new InputError(
      `${place} must name a file that can be read, and this one cannot (${code}).`,
    );
  });
  const token = decodeText(bytes, place).trim();
  if (/^\S+$/.test(token) && bytes.length <= MAX_TOKEN_BYTES) return token;
  throw new InputError(`${place}: the file must hold one token and no more.`);
}
