/** Compiles the sources and bundles the web page. Its arguments go to `tsc`. */

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { root } from "./checkout.mjs";

const args = process.argv.slice(2);
const given = args.indexOf("--outDir");
const outdir = resolve(root, given < 0 ? "dist" : args[given + 1], "web");

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ["page.tsx", "page.css", "index.html", "icon.svg"].map(
    (name) => `web/${name}`,
  ),
  loader: { ".html": "copy", ".svg": "copy" },
  outdir,
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
}).catch(() => process.exit(1));
writeFileSync(join(outdir, "LICENSES.txt"), licences(metafile.inputs));

const { status } = spawnSync(
  join(root, "node_modules/.bin/tsc"),
  ["-p", "tsconfig.build.json", ...args],
  { cwd: root, stdio: "inherit" },
);
process.exit(status ?? 1);

/** Of the packages that the bundle holds copies of. */
function licences(inputs) {
  const folders = Object.keys(inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const file = readdirSync(join(root, folder)).find((name) =>
        /^licen[cs]e/i.test(name),
      );
      const name = folder.replace(/^.*node_modules\//, "");
      return `${name}\n\n${readFileSync(join(root, folder, file), "utf8")}`;
    })
    .join("\n\n");
}
