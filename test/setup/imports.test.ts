import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../../lib/package.ts";

const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*"([^"]+)"/g;

/** Each import, with a relative path resolved from the package's root. */
const imports = ["cli", "services", "lib", "recipes"]
  .flatMap((top) =>
    readdirSync(join(packageRoot, top), { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".ts"))
      .map((name) => join(top, name)),
  )
  .flatMap((file) =>
    [...readFileSync(join(packageRoot, file), "utf8").matchAll(SPECIFIER)].map(
      ([, name = ""]) => ({
        file,
        target: name.startsWith(".") ? join(dirname(file), name) : name,
      }),
    ),
  );

const between = (file: RegExp, target: RegExp) =>
  imports.filter((edge) => file.test(edge.file) && target.test(edge.target));

test("imports run from cli to services to lib", () => {
  expect(between(/^cli\//, /^services\//)).not.toEqual([]);
  expect(between(/^lib\//, /^(services\/|cli\/|index\.ts)/)).toEqual([]);
  expect(between(/^services\//, /^(cli\/|index\.ts)/)).toEqual([]);
  expect(between(/./, /^(test|bench|scripts)\//)).toEqual([]);
});

test("no service imports another", () => {
  const crossing = between(/^services\//, /^services\//).filter(
    ({ file, target }) => file.split("/")[1] !== target.split("/")[1],
  );
  expect(crossing).toEqual([]);
});

test("only the engine touches TensorFlow.js", () => {
  expect(between(/^lib\/engine\//, /^@tensorflow\//)).not.toEqual([]);
  const outside = /^(?!lib\/engine\/)/;
  expect(between(outside, /^(@tensorflow|lib\/engine\/xla)\//)).toEqual([]);
});

test("the lock files install from any registry", () => {
  for (const folder of [".", "native/runtime"]) {
    const file = join(packageRoot, folder, "package-lock.json");
    expect(readFileSync(file, "utf8")).not.toContain('"resolved"');
  }
});
