/** Fetches a pinned Python wheel from wherever pip is set up to look. */

import { createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { CohortError, OutageError } from "../errors.ts";
import { download, hasChecksum } from "./download.ts";
import type { Workshop } from "./stage.ts";
import { type Command, run } from "./tools.ts";

export interface Wheel {
  project: string;
  version: string;
  /** One tag, or several between dots. */
  platform: string;
  sha256: string;
  /** It is tagged for no one version of Python. */
  anyPython?: true;
}

/** We take only native libraries, so the user's own Python does not matter. */
const PYTHON = "311";

/** Gives the checked wheel's path: in `folder`, unless pip knows a local copy. */
export async function fetchWheel(
  wheel: Wheel,
  folder: string,
  { command, onProgress }: Workshop,
): Promise<string> {
  const name = `${wheel.project} ${wheel.version}`;
  const file = join(folder, fileName(wheel));
  if (existsSync(file) && (await hasChecksum(file, wheel.sha256))) return file;

  onProgress({ task: `Looking for ${name}` });
  const url = await findLink(wheel, command("pip"));
  if (url?.startsWith("file:")) return checked(fileURLToPath(url), wheel);
  let reason = "pip gave no link";
  if (url) {
    try {
      await download({ url, file, name, checksum: wheel.sha256, onProgress });
      return file;
    } catch (error) {
      if (!(error instanceof CohortError)) throw error;
      reason = error.message;
    }
  }

  // pip may hold credentials or certificates that we lack, but cannot resume.
  onProgress({ task: `Downloading ${name} with pip (${reason})` });
  const inbox = join(folder, "pip");
  await rm(inbox, { recursive: true, force: true });
  await mkdir(inbox, { recursive: true });
  await run(
    [
      ...command("pip"),
      ...["download", "--no-deps", "--no-cache-dir", "--retries", "2"],
      ...["--dest", inbox, ...selection(wheel)],
      `${wheel.project}==${wheel.version}`,
    ],
    `Cannot download ${name}. The first set-up needs the network: check the connection and pip's index ("pip config list"), then run again.`,
  );
  await rename(await checked(join(inbox, fileName(wheel)), wheel), file);
  return file;
}

/** Writes each file to the path in `folder` that `place` gives it, if any. */
export async function unpackWheel(
  wheel: string,
  folder: string,
  place: (path: string) => string | null,
): Promise<void> {
  const { default: yauzl } = await import("yauzl");
  const zip = await yauzl.openPromise(wheel);
  for await (const entry of zip.eachEntry()) {
    const path = entry.fileName.endsWith("/") ? null : place(entry.fileName);
    if (path === null) continue;
    const file = join(folder, path);
    await mkdir(dirname(file), { recursive: true });
    await pipeline(
      await zip.openReadStreamPromise(entry),
      createWriteStream(file, {
        mode: path.includes("/bin/") ? 0o777 : 0o666,
        flush: !path.startsWith("include/"),
      }),
    );
  }
}

/** Reads the link from pip's log, which follows all of pip's configuration. */
async function findLink(
  wheel: Wheel,
  pip: Command,
): Promise<string | undefined> {
  const list = ["index", "versions", wheel.project, "-vv", "--retries", "1"];
  const log = await run([...pip, ...list, ...selection(wheel)], "").catch(
    () => "",
  );
  const links = (log.match(/(?:https?|file):\/\/[^\s#]*[^\s#,]/g) ?? []).filter(
    (link) => link.split("?")[0]?.endsWith(`/${fileName(wheel)}`),
  );
  return links.find((link) => link.startsWith("file:")) ?? links[0];
}

async function checked(file: string, wheel: Wheel): Promise<string> {
  if (existsSync(file) && (await hasChecksum(file, wheel.sha256))) return file;
  throw new OutageError(
    `${file} is not the wheel that Cohort pins, whose SHA-256 is ${wheel.sha256}. Check pip's index and find-links ("pip config list").`,
  );
}

function selection({ platform }: Wheel): string[] {
  return [
    ...["--only-binary", ":all:", "--implementation", "cp"],
    ...["--python-version", PYTHON],
    ...platform.split(".").flatMap((tag) => ["--platform", tag]),
  ];
}

function fileName({ project, version, platform, anyPython }: Wheel): string {
  const python = anyPython ? "py3-none" : `cp${PYTHON}-cp${PYTHON}`;
  const tags = `${python}-${platform}`;
  return `${project.replaceAll("-", "_")}-${version}-${tags}.whl`;
}
