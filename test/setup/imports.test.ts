import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../../lib/package.ts";

/** A statement that imports or re-exports, or else a call of `import` or `require`. */
const IMPORT =
  /^(?:import|export)( type)?\b(?:[^;"=(]*\bfrom)? "([^"]+)"|\b(?:import|require)\(\s*"([^"]+)"/gm;

const read = (file) => readFileSync(join(packageRoot, file), "utf8");

const sources = ["cli", "services", "lib", "recipes", "web"]
  .flatMap((top) =>
    readdirSync(join(packageRoot, top), { recursive: true, encoding: "utf8" })
      .filter((name) => /\.tsx?$/.test(name))
      .map((name) => join(top, name)),
  )
  .concat("index.ts");

/** Each import, with a relative path resolved from the package's root. */
const imports = sources.flatMap((file) =>
  [...read(file).matchAll(IMPORT)].map(([, type, stated, called]) => {
    const name = stated ?? called;
    const target = name.startsWith(".") ? join(dirname(file), name) : name;
    return { file, target, kind: called ? "lazy" : type ? "type" : "eager" };
  }),
);

const between = (file: RegExp, target: RegExp) =>
  imports.filter((edge) => file.test(edge.file) && target.test(edge.target));

/** The files and packages that these files lead to, by imports of these kinds. */
function reached(from: RegExp, ...kinds: string[]): string[] {
  const found = new Set(sources.filter((file) => from.test(file)));
  expect(found.size).toBeGreaterThan(0);
  const edges = imports.filter(({ kind }) => kinds.includes(kind));
  for (const one of found) {
    for (const { file, target } of edges) if (file === one) found.add(target);
  }
  return [...found];
}

const matching = (names: string[], pattern: RegExp) =>
  names.filter((name) => pattern.test(name));

const packagesAmong = (names: string[]) =>
  [
    ...new Set(
      names
        .filter((name) => !sources.includes(name) && !isBuiltin(name))
        .map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)[0]),
    ),
  ].sort();

test("imports run from cli to services to lib", () => {
  expect(between(/^cli\//, /^services\//)).not.toEqual([]);
  expect(between(/^(lib|recipes|web)\//, /^(services|cli)\//)).toEqual([]);
  expect(between(/^services\//, /^cli\//)).toEqual([]);
  expect(between(/^(?!web\/)/, /^web\//)).toEqual([]);
  const never = /^(test\/|bench\/|scripts\/|examples\/|index\.ts)/;
  expect(between(/./, never)).toEqual([]);
});

test("no service imports another", () => {
  const crossing = between(/^services\//, /^services\//).filter(
    ({ file, target }) => file.split("/")[1] !== target.split("/")[1],
  );
  expect(crossing).toEqual([]);
});

test("a recipe's code is reached only through the tables of recipes", () => {
  expect(between(/^lib\//, /^recipes\//)).not.toEqual([]);
  expect(between(/^(?!recipes\/)/, /^recipes\/.*\//)).toEqual([]);
});

test("only the engine's own process loads TensorFlow.js", () => {
  const runtime = /^(@tensorflow|lib\/engine\/xla)\//;
  const loadedBy = (from) => matching(reached(from, "eager", "lazy"), runtime);
  expect(between(/^(?!lib\/engine\/)/, runtime)).toEqual([]);
  expect(loadedBy(/^lib\/engine\/main/)).toContain("@tensorflow/tfjs-node-gpu");
  expect(loadedBy(/^(?!lib\/engine\/)/)).toEqual([]);
});

test("the maths reaches no file, socket or process", () => {
  const loaded = reached(/^lib\/algorithms\//, "eager", "lazy");
  expect(loaded.filter(isBuiltin)).toEqual(["node:crypto"]);
  expect(packagesAmong(loaded)).toEqual(["zod"]);
});

test("a command's packages load only when it is run, and a client loads no trainer", () => {
  const atStart = (from) => reached(from, "eager");
  expect(packagesAmong(atStart(/^cli\/main/))).toEqual(["commander"]);
  const trainer =
    /^(services|lib\/(engine|setup\/runtime|job|data\/dataset))\b/;
  expect(matching(atStart(/^index\.ts/), trainer)).toEqual([]);
});

test("the package depends on all that its code loads", () => {
  const { dependencies, peerDependencies } = JSON.parse(read("package.json"));
  const declared = Object.keys({ ...dependencies, ...peerDependencies });
  const loaded = packagesAmong(reached(/^(?!web\/)/, "eager", "lazy"));
  expect(loaded.filter((name) => !declared.includes(name))).toEqual([]);
});

test("the lock files install from any registry", () => {
  for (const folder of [".", "native/runtime"]) {
    expect(read(join(folder, "package-lock.json"))).not.toContain('"resolved"');
  }
});
