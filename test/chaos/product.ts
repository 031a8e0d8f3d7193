/** A private copy of the built product, in which a safeguard can be switched off. */

import fs from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../lib/package.ts";

export const SAFEGUARDS = {
  // A claim leaves the work folders of earlier epochs where they are.
  fencing: {
    file: "lib/runs/fence.js",
    from: "isWork && epoch < claimed",
    to: "false",
  },
  // A group that was taken before counts as the next one that is awaited.
  deduplication: {
    file: "services/learner/dispatcher.js",
    from: "this.#pending.get(outcome.id)",
    to: 'this.#pending.get(outcome.id) ?? (outcome.type === "group" ? [...this.#pending.values()][0] : undefined)',
  },
};

/** Gives the command's file. */
export function copyProduct(folder, without = null) {
  const dist = join(folder, "dist");
  fs.cpSync(join(packageRoot, "dist"), dist, { recursive: true });
  const { files } = JSON.parse(
    fs.readFileSync(join(packageRoot, "package.json")),
  );
  const shipped = new Set(files.map((pattern) => pattern.split("/")[0]));
  shipped.delete("dist");
  for (const name of ["package.json", "node_modules", ...shipped]) {
    fs.symlinkSync(join(packageRoot, name), join(folder, name));
  }
  if (without) {
    const { file, from, to } = SAFEGUARDS[without];
    const parts = fs.readFileSync(join(dist, file), "utf8").split(from);
    if (parts.length !== 2) {
      throw new Error(
        `Cannot switch ${without} off: dist/${file} has \`${from}\` ${parts.length - 1} times, not once. Update test/chaos/product.ts.`,
      );
    }
    fs.writeFileSync(join(dist, file), parts.join(to));
  }
  return join(dist, "cli/main.js");
}
