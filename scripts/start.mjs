/** `npm start` trains the quickstart, and `npm start -- ARGS` is `cohort ARGS`. */

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ensureReady, root } from "./checkout.mjs";

ensureReady();

// npm moves to the package's folder, but the user's paths start where they stand.
process.chdir(process.env.INIT_CWD ?? ".");
const main = join(root, "dist/cli/main.js");
const args = process.argv.slice(2);
process.argv = [
  process.execPath,
  main,
  ...(args.length > 0 ? args : ["train", "quickstart"]),
];
await import(pathToFileURL(main).href);
