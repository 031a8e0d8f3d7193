/** What the operator has registered, and the refusal of anything else. */

import { InputError } from "../../errors.ts";
import { NO_SERVERS, refusalOf, type Servers } from "../../servers/registry.ts";
import type { OptionPath } from "../layers.ts";
import type { Problem } from "../problems.ts";
import type { ServerReference } from "../sections/servers.ts";

export interface Registry {
  /** The run store, which holds the uploads. */
  dataFolder: string;
  pluginsFolder: string | null;
  filesFolder: string | null;
  /** Hub ids, `org/*`, `*` and absolute folders. Null admits any Hub id. */
  models: string[] | null;
  /** Hub data sets, `org/*` and `*`. The default admits any. */
  hubSets?: string[] | null;
  /** Endpoints, judges and teachers. The default is none. */
  servers?: Servers;
}

export class AdmissionError extends InputError {
  override name = "AdmissionError";
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    super(problems.map(({ message }) => message).join("\n"));
    this.problems = problems;
  }
}

export function problem(path: OptionPath, fault: string): Problem {
  return { path, message: `${path.join(".")} ${fault}` };
}

export function serverProblems(
  server: ServerReference,
  path: OptionPath,
  { servers = NO_SERVERS }: Registry,
): Problem[] {
  const fault = refusalOf(server, servers);
  return fault ? [problem(path, fault)] : [];
}
