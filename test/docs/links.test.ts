import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { FILES, PAGES, parsePage, read } from "./pages.ts";

/** `link` starts from the page `from`. */
function resolves(link, from = "README.md") {
  const [file, anchor] = decodeURIComponent(link).split("#");
  const path = file ? join(dirname(from), file).replace(/\/$/, "") : from;
  if (anchor === undefined) {
    return FILES.some((one) => one === path || one.startsWith(`${path}/`));
  }
  return PAGES.some(
    (page) => page.path === path && page.anchors.includes(anchor),
  );
}

function brokenLinks({ path, links }) {
  return links.filter((link) => !URL.canParse(link) && !resolves(link, path));
}

test.each(PAGES)("every link and anchor in $path resolves", (page) => {
  expect(brokenLinks(page)).toEqual([]);
});

test("a missing page, heading or picture is found, wherever it is linked", () => {
  const page = parsePage(
    "docs/data.md",
    `[sound](#rows), [sound](../examples/), [a](none.md) and ![b](images/none.png)

| In a table |
|---|
| [c](first-job.md#none) |

- [d](../DOCS/data.md)`,
  );
  expect(brokenLinks(page)).toEqual([
    "none.md",
    "images/none.png",
    "first-job.md#none",
    "../DOCS/data.md",
  ]);
});

test("every page of docs/ can be reached from the README", () => {
  const reached = new Set(["README.md"]);
  for (const path of reached) {
    const links = PAGES.find((page) => page.path === path)?.links ?? [];
    for (const link of links) {
      reached.add(join(dirname(path), link.split("#")[0]));
    }
  }
  const docs = FILES.filter((path) => path.startsWith("docs/"));
  expect(docs.filter((path) => !reached.has(path))).toEqual([]);
});

test("every page that a source file, a manifest or an alert names exists", () => {
  const named = FILES.filter(
    (path) => !/^(test\/(docs|fixtures)|docs\/images)\//.test(path),
  ).flatMap((path) => {
    const links = read(path).match(/\bdocs\/[\w/-]+\.md(#[\w-]+)?/g) ?? [];
    return links.map((link) => ({ path, link }));
  });
  expect(named.map(({ path }) => path)).toContain("Dockerfile");
  expect(named.filter(({ link }) => !resolves(link))).toEqual([]);
});

test("every source path that a page names exists", () => {
  const sources =
    /^(bench|cli|examples|k8s|lib|monitoring|native|proto|recipes|scripts|services|test|web)\/[\w./-]*$/;
  const named = PAGES.flatMap(({ path, spans }) =>
    spans.filter((span) => sources.test(span)).map((span) => ({ path, span })),
  );
  expect(named.length).toBeGreaterThan(0);
  expect(named.filter(({ span }) => !resolves(span))).toEqual([]);
});
