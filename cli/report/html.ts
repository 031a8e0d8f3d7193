/** `report.html`: one file, with no script, that asks the network for nothing. */

import { inert } from "../terminal/text.ts";
import type { Block, Picture } from "./blocks.ts";

/** Marks a folder as a report's, whose files the next report may replace. */
export const GENERATOR = '<meta name="generator" content="cohort report">';

const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const STYLE = `
:root { color-scheme: light dark; --rule: #8884; --soft: #8881 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid var(--rule) }
p, ul, figure { max-width: 52rem }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 0.25rem 0.75rem; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: top }
tbody th { font-weight: normal; white-space: nowrap }
.numeric :is(th, td):not(:first-child) { text-align: right }
.pictures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 28rem), 1fr)); gap: 1rem; align-items: start }
img { width: 100% }
figure { margin: 0.75rem 0 }
figcaption { font-size: 0.85rem; opacity: 0.75 }
pre { margin: 0; padding: 0.5rem 0.75rem; background: var(--soft); border-radius: 4px; white-space: pre-wrap; min-height: 1.5em }
@media screen and (prefers-color-scheme: dark) { img { filter: invert(0.93) hue-rotate(180deg) } }
`;

export function htmlOf(title: string, blocks: Block[]): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
${GENERATOR}
<meta http-equiv="content-security-policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
${element("title", title)}
<style>${STYLE}</style>
<main>
${blocks.map(rendered).join("\n")}
</main>
</html>
`;
}

function rendered(block: Block): string {
  switch (block.type) {
    case "heading":
      return element(`h${block.level}`, block.text);
    case "paragraph": {
      const lead = block.lead ? `${element("strong", block.lead)} ` : "";
      return `<p>${lead}${escaped(block.text)}</p>`;
    }
    case "list":
      return `<ul>${each("li", block.items)}</ul>`;
    case "table": {
      const rows = block.rows.map(
        ([first = "", ...rest]) =>
          `<tr>${element("th", first)}${each("td", rest)}</tr>`,
      );
      const kind = block.numeric ? "table numeric" : "table";
      return `<div class="${kind}" tabindex="0"><table><thead><tr>${each("th", block.head)}</tr></thead><tbody>\n${rows.join("\n")}\n</tbody></table></div>`;
    }
    case "quote":
      // A parser drops the line break that follows <pre>.
      return `<figure>${element("figcaption", block.label)}${element("pre", `\n${block.text}`)}</figure>`;
    case "pictures":
      return `<div class="pictures">\n${block.pictures.map(image).join("\n")}\n</div>`;
  }
}

function image({ title, svg }: Picture): string {
  const data = Buffer.from(svg).toString("base64");
  return `<img alt="${escaped(title)}" src="data:image/svg+xml;base64,${data}">`;
}

function each(tag: string, texts: string[]): string {
  return texts.map((text) => element(tag, text)).join("");
}

function element(tag: string, text: string): string {
  return `<${tag}>${escaped(text)}</${tag}>`;
}

function escaped(text: string): string {
  return inert(text).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}
