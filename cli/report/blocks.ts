/** What a report is made of, before it is Markdown or HTML. No text is markup. */

export interface Picture {
  name: string;
  title: string;
  svg: string;
}

export type Block =
  | { type: "heading"; level: 1 | 2 | 3; text: string }
  /** `lead` stands out at its start. */
  | { type: "paragraph"; text: string; lead?: string }
  | { type: "list"; items: string[] }
  /** The columns after the first are `numeric`, or else text. */
  | { type: "table"; head: string[]; rows: string[][]; numeric: boolean }
  /** A prompt or a reply, with its line breaks. */
  | { type: "quote"; label: string; text: string }
  | { type: "pictures"; pictures: Picture[] };
