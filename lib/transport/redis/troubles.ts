/** Puts what Redis says of itself, and its refusals, into words for an operator. */

import { messageOf } from "../../errors.ts";
import type { RedisAddress } from "./url.ts";

const OLDEST_VERSION = "6.2";

const ADVICE: [RegExp, string][] = [
  [/WRONGPASS/, "refused the user name or password. Correct the Redis URL"],
  [/NOAUTH/, "wants a password. Add it to the Redis URL"],
  [
    /NOPERM|ACL failure|can't (run|access)/,
    "denies this user something. Widen its ACL",
  ],
  [/\bOOM\b/, "is full. Raise its maxmemory"],
  [/READONLY/, "is a replica. Name the master, or its sentinels"],
  [/MISCONF/, "cannot save to its disk. Free some, or turn saving off"],
  [/DB index/, "has no such database. Correct the Redis URL"],
  [/No such master/, "is unknown to its sentinels. Correct the master's name"],
  [/altnames/, "has a certificate for another name. Add ?servername=NAME"],
  [/alert/, "refused this client. Give it a certificate: ?cert=FILE&key=FILE"],
  [/certificate/, "is not trusted. Name its authority with ?ca=FILE"],
  [/ECONN|ENOTFOUND|EAI_|UNREACH|unreachable/, "cannot be reached"],
  [/ETIMEDOUT|Socket timeout/, "does not answer"],
];

export function explain(address: RedisAddress, error: unknown): string {
  const { code = "" } = error as NodeJS.ErrnoException;
  let said = messageOf(error) || code;
  for (const secret of address.secrets) said = said.replaceAll(secret, "***");
  // What changes from try to try would make one trouble look like many.
  said = said.replace(
    / Retrying from scratch after \d+ms\.| script: \w{40}.*/gs,
    "",
  );
  const [, advice = "failed"] =
    ADVICE.find(([sign]) => sign.test(messageOf(error) || code)) ?? [];
  const sentinel = /sentinels/.test(said) && /WRONGPASS|NOAUTH/.test(said);
  const what = sentinel
    ? "has sentinels that refuse this client. Set ?sentinel-password= in the Redis URL"
    : advice;
  return `${address.name} ${what} (${said.trim()}).`;
}

interface Fitness {
  /** Why the server cannot be used. */
  fault: string | null;
  /** What is wrong with one that can. */
  warning: string | null;
}

/** Reads the reply to `INFO`. */
export function examine({ name }: RedisAddress, info: string): Fitness {
  const field = (key: string): string | undefined =>
    new RegExp(`^${key}:(.*?)\r?$`, "m").exec(info)?.[1];
  const version = field("redis_version") ?? OLDEST_VERSION;
  const mode = field("redis_mode") ?? field("server_mode");
  const policy = field("maxmemory_policy") ?? "noeviction";
  const faults: [boolean, string][] = [
    [
      version.localeCompare(OLDEST_VERSION, "en", { numeric: true }) < 0,
      `is version ${version}. Cohort needs ${OLDEST_VERSION} or later`,
    ],
    [mode === "sentinel", "is a sentinel. Use a redis+sentinel:// URL"],
    [mode === "cluster", "is in cluster mode. Use one server, or Sentinel"],
    [
      field("role") === "slave",
      "is a replica. Name the master, or its sentinels",
    ],
    [field("loading") === "1", "is still loading its data"],
  ];
  const [, fault] = faults.find(([found]) => found) ?? [];
  return {
    fault: fault ? `${name} ${fault}.` : null,
    warning:
      policy === "noeviction"
        ? null
        : `${name} has maxmemory-policy ${policy}, so it drops rollouts when it is full, and they are sampled again. Set it to noeviction.`,
  };
}
