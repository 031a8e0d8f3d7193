/** Where Cohort keeps what it can download or build again. */

import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

/** A path from the environment, where no shell may have expanded its `~`. */
export function pathFromEnvironment(variable: string): string | undefined {
  const value = process.env[variable];
  if (!value) return undefined;
  return resolve(value.replace(/^~(?=\/|$)/, () => homedir()));
}

/** The folder that all of the user's programs cache in. */
export function userCacheFolder(): string {
  // The XDG specification says to ignore a relative path.
  const xdg = process.env.XDG_CACHE_HOME;
  return xdg && isAbsolute(xdg) ? xdg : join(homedir(), ".cache");
}

export function cacheFolder(): string {
  return (
    pathFromEnvironment("COHORT_CACHE_DIR") ?? join(userCacheFolder(), "cohort")
  );
}
