/** `cohort download`. */

import { join, resolve } from "node:path";
import { sum } from "../lib/arrays.ts";
import { sourcesOf } from "../lib/data/job-sources.ts";
import { InputError } from "../lib/errors.ts";
import { counted, size } from "../lib/figures.ts";
import type { Job } from "../lib/job/schema.ts";
import { UPLOAD } from "../lib/store/datasets.ts";
import { progressTo } from "../lib/telemetry/events.ts";
import type { RemoteFlags } from "./remote/commands.ts";
import { withRemote } from "./remote/session.ts";
import { print, printJson, shortPath } from "./terminal/output.ts";

interface Flags extends RemoteFlags {
  out?: string;
}

export async function run(id: string, flags: Flags): Promise<void> {
  if (flags.out === "") throw new InputError("--out needs a folder's name.");
  const folder = resolve(flags.out ?? join("runs", encodeURIComponent(id)));
  const result = await withRemote(
    flags,
    async ({ client, display }) => {
      const { state, job } = await client.getJob(id);
      const onProgress = progressTo(display.show);
      const files = await client.download(id, folder, { onProgress });
      const bytes = sum(files.map((file) => file.bytes));
      display.finishTask(
        `Downloaded ${counted(files.length, "file")}, ${size(bytes)}.`,
      );
      if (state !== "succeeded") {
        display.say(`This is its run so far: the job's state is ${state}.`);
      }
      const names = registeredNames(job).join(", ");
      if (names) {
        display.say(
          `To evaluate it, have these in the working directory, or use --set: ${names}`,
        );
      }
      return { id, state, folder, files: files.map(({ path }) => path), bytes };
    },
    () => "Stopped. The same command goes on from here.",
  );
  return flags.json ? printJson(result) : print([shortPath(folder)]);
}

/** The operator's files that an evaluation reads. They stay on the cluster. */
function registeredNames({ data, rewards }: Job): string[] {
  const heldOut = sourcesOf({ data: { eval: data.eval } });
  return [...heldOut.map(({ source }) => source), ...rewards].flatMap((part) =>
    "path" in part && part.path && !part.path.startsWith(UPLOAD)
      ? part.path
      : [],
  );
}
