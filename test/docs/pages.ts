/** The repository's files, and what its Markdown pages hold. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import GithubSlugger from "github-slugger";
import { marked, type Token } from "marked";
import { packageRoot } from "../../lib/package.ts";

interface Block {
  /** Empty for an indented block. */
  language: string;
  text: string;
}

interface Page {
  /** From the repository's root. */
  path: string;
  /** Each heading's, as GitHub makes them. */
  anchors: string[];
  links: string[];
  blocks: Block[];
  /** Code within a line. */
  spans: string[];
}

export function read(path: string): string {
  return readFileSync(join(packageRoot, path), "utf8");
}

/** Each is a name, or with a slash before it a path from the root. */
const IGNORED = read(".gitignore")
  .split("\n")
  .map((line) => line.replace(/\/$/, ""))
  .concat(".git");

/** Leaves out what git does, so that a run's report is not taken for a page. */
function filesIn(folder: string): string[] {
  const entries = readdirSync(join(packageRoot, folder), {
    withFileTypes: true,
  });
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (IGNORED.includes(entry.name) || IGNORED.includes(`/${path}`)) return [];
    if (entry.isDirectory()) return filesIn(path);
    return entry.isFile() ? [path] : [];
  });
}

export function parsePage(path: string, markdown: string): Page {
  const page: Page = { path, anchors: [], links: [], blocks: [], spans: [] };
  const slugger = new GithubSlugger();
  marked.walkTokens(marked.lexer(markdown), (token) => {
    if (token.type === "heading") page.anchors.push(slugger.slug(plain(token)));
    if (token.type === "link" || token.type === "image") {
      page.links.push(token.href);
    }
    if (token.type === "codespan") page.spans.push(token.text);
    if (token.type === "code") {
      page.blocks.push({ language: token.lang ?? "", text: token.text });
    }
  });
  return page;
}

function plain(token: Token): string {
  return token.tokens?.map(plain).join("") ?? token.text ?? "";
}

export const FILES = filesIn(".");

export const PAGES = FILES.filter((path) => path.endsWith(".md")).map((path) =>
  parsePage(path, read(path)),
);
