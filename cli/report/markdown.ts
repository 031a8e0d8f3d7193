/** `summary.md`. */

import { escaped, fenced } from "../../lib/export/markdown.ts";
import { inert } from "../terminal/text.ts";
import type { Block } from "./blocks.ts";

export function markdownOf(blocks: Block[]): string {
  return `${blocks.map(rendered).join("\n\n")}\n`;
}

function rendered(block: Block): string {
  switch (block.type) {
    case "heading":
      return `${"#".repeat(block.level)} ${plain(block.text)}`;
    case "paragraph":
      return (
        (block.lead ? `**${plain(block.lead)}** ` : "") + plain(block.text)
      );
    case "list":
      return block.items.map((item) => `- ${plain(item)}`).join("\n");
    case "table": {
      const { head, rows, numeric } = block;
      const row = (cells: string[]): string =>
        `| ${cells.map(plain).join(" | ")} |`;
      const rule = `|---|${(numeric ? "--:|" : "---|").repeat(head.length - 1)}`;
      return [row(head), rule, ...rows.map(row)].join("\n");
    }
    case "quote":
      return `${plain(block.label)}\n\n${fenced(inert(block.text))}`;
    case "pictures":
      return block.pictures
        .map(({ name, title }) => `![${plain(title)}](plots/${name}.png)`)
        .join("\n");
  }
}

/** On one line, with nothing that a renderer would obey. */
function plain(text: string): string {
  return escaped(inert(text.replace(/\s+/g, " ").trim()));
}
