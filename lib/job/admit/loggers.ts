/** A submitted job logs only to a server that the operator has registered. */

import type { Problem } from "../problems.ts";
import { WANDB_SERVER, type WandbOptions } from "../sections/loggers.ts";
import { type Registry, serverProblems } from "./registry.ts";

export function loggerProblems(
  { wandb }: { wandb: WandbOptions | null },
  registry: Registry,
): Problem[] {
  if (!wandb) return [];
  const server = wandb.server ?? { name: WANDB_SERVER };
  return serverProblems(server, ["loggers", "wandb", "server"], registry);
}
