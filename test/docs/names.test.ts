import { expect, test } from "vitest";
import { FILES, PAGES, parsePage, read } from "./pages.ts";

/** A metric, an option or a method, such as `flatShare`. */
const CAMEL_CASE = /\b[a-z]+[A-Z]\w*/g;

/** Other programs' names, which no file of ours has. */
const FOREIGN = ["storageClassName", "newName"];

const KNOWN = new Set([
  ...FOREIGN,
  ...FILES.filter((path) => !/^(docs|test)\/|\.md$/.test(path)).flatMap(
    (path) => read(path).match(CAMEL_CASE) ?? [],
  ),
]);

function unknownNames({ spans }) {
  const names = spans.flatMap((span) => span.match(CAMEL_CASE) ?? []);
  return names.filter((name) => !KNOWN.has(name));
}

test.each(PAGES.filter(({ path }) => !path.startsWith("test/")))(
  "every name in $path is in the code",
  (page) => {
    expect(unknownNames(page)).toEqual([]);
  },
);

test("a name that the code lacks is found", () => {
  const page = parsePage("docs/a.md", "See `flatShare` and `a.flatRatioMean`.");
  expect(unknownNames(page)).toEqual(["flatRatioMean"]);
});
