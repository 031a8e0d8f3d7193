/** `cohort pause`, `cohort resume` and `cohort cancel`. */

import type { RemoteFlags } from "./remote/commands.ts";
import { withRemote } from "./remote/session.ts";
import { print, printJson } from "./terminal/output.ts";

export async function run(
  action: "pause" | "resume" | "cancel",
  id: string,
  flags: RemoteFlags,
): Promise<void> {
  const view = await withRemote(flags, ({ client }) => client[action](id));
  if (flags.json) return printJson(view);
  const isSaving = view.learner !== null && view.state !== "running";
  const rest = isSaving ? " Its learner is saving it, and will let it go." : "";
  print([`${view.id} is ${view.state}.${rest}`]);
}
