/** The run store's disk, which can be made full: a tmpfs, or else `preload.mjs`. */

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ROOMY = "size=2g";

/** A mount in a namespace of its own needs no root, and cannot be left behind. */
const UNSHARE = ["unshare", "--map-root-user", "--mount"];

const succeeds = (program, ...args) => spawnSync(program, args).status === 0;

/** What to put before a command so that it may mount a tmpfs, or null. */
export function mountingPrefix() {
  const mount = ["mount", "-t", "tmpfs", "chaos", tmpdir()];
  return succeeds(...UNSHARE, ...mount) ? UNSHARE : null;
}

export function tmpfsDisk(store) {
  if (!succeeds("mount", "-t", "tmpfs", "-o", ROOMY, "chaos", store)) {
    throw new Error(`Cannot mount a tmpfs on ${store}. Use --disk shim.`);
  }
  const resize = (size) => succeeds("mount", "-o", `remount,${size}`, store);
  return {
    /** False if the store outgrew the new size meanwhile. */
    fill(spareBytes) {
      const { blocks, bfree, bsize } = fs.statfsSync(store);
      return resize(`size=${(blocks - bfree) * bsize + spareBytes}`);
    },
    free() {
      if (!resize(ROOMY)) throw new Error(`Cannot enlarge ${store}.`);
    },
    close(keep) {
      const copy = `${store}.kept`;
      if (keep) fs.cpSync(store, copy, { recursive: true });
      succeeds("umount", "--lazy", store);
      if (keep) fs.renameSync(copy, store);
    },
  };
}

export function shimDisk(control) {
  return {
    fill() {
      fs.writeFileSync(join(control, "full"), "");
      return true;
    },
    free: () => fs.rmSync(join(control, "full"), { force: true }),
    close() {},
  };
}
