/** `npm start` trains the quickstart, and `npm start -- ARGS` is `cohort ARGS`. */

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ensureReady, root } from "./checkout.mjs";

const ECHO_MS = 300;

/**
 * A terminal signals npm and us together, and npm then passes its copy on. The
 * command must see one Ctrl-C, because a second one means "do not wait to save".
 */
function dropEchoes() {
  const emit = process.emit;
  const recent = new Set();
  const ignore = () => {};
  process.emit = function (event, ...args) {
    if (event === "SIGINT" || event === "SIGTERM") {
      if (recent.has(event)) return true;
      recent.add(event);
      // With no listener left, the echo would end the process.
      process.on(event, ignore);
      setTimeout(() => {
        recent.delete(event);
        process.off(event, ignore);
      }, ECHO_MS).unref();
    }
    return emit.call(this, event, ...args);
  };
}

ensureReady();
dropEchoes();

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
