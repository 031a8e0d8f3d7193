/** `cohort submit`. */

import { ApiError } from "../lib/client/api-error.ts";
import { loadJob } from "../lib/job/load.ts";
import { withPreset } from "../lib/job/recipes.ts";
import type { RemoteFlags } from "./remote/commands.ts";
import { missingFiles, portableJob } from "./remote/portable.ts";
import { remoteCommand, withRemote } from "./remote/session.ts";
import { print, printJson } from "./terminal/output.ts";
import { follow, leftRunning, printEnd } from "./watch.ts";

interface Flags extends RemoteFlags {
  preset?: string;
  set?: string[];
  watch?: boolean;
  idempotencyKey?: string;
}

export async function run(name: string, flags: Flags): Promise<void> {
  const source = withPreset(name, flags.preset);
  const job = loadJob(source, flags.set);
  let lastWords = "Stopped. No job was submitted.";
  const view = await withRemote(
    flags,
    async (remote) => {
      const portable = await portableJob(job, source, remote);
      lastWords = `Stopped. The job may have been submitted. To see:\n  ${remoteCommand(["jobs"], flags)}`;
      const view = await remote.client
        .submit(portable, { idempotencyKey: flags.idempotencyKey })
        .catch((error) => {
          throw withLocalFacts(error, missingFiles(job));
        });
      lastWords = leftRunning(view.id, flags);
      if (!flags.watch) {
        const watch = remoteCommand(["watch", view.id], flags);
        remote.display.finishTask(
          `Submitted (${view.state}). To follow the job:\n  ${watch}`,
        );
        return view;
      }
      remote.display.finishTask(
        flags.json ? `Submitted ${view.id}` : "Submitted",
      );
      if (!flags.json) print([view.id]);
      return follow(view.id, remote, flags);
    },
    () => lastWords,
  );
  if (flags.watch) return printEnd(view, flags);
  return flags.json ? printJson(view) : print([view.id]);
}

/** The usual cause of an unknown data file is a slip in its name here. */
function withLocalFacts(error: unknown, facts: Map<string, string>): unknown {
  if (!(error instanceof ApiError)) return error;
  const lines = error.fields.flatMap(({ path }) => facts.get(path) ?? []);
  error.message = [error.message, ...new Set(lines)].join("\n");
  return error;
}
