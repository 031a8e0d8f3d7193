/**
 * Cuts JSON text into rows without parsing it, so that a file is never held whole.
 * The text is values one after another, or lists of them.
 */

import { InputError } from "../../errors.ts";
import { MAX_ROW_LENGTH, rowTooLong } from "../limits.ts";
import { show } from "../values.ts";

export interface Fragment {
  text: string;
  place: string;
  /** Whether it is an item of a list, and so a row for certain. */
  listed: boolean;
}

const BETWEEN_ROWS = /[^ \t,\uFEFF]/g;
const IN_ROW = /["{}[\]\n]/g;
const IN_STRING = /["\\\n]/g;

export class JsonSplitter {
  readonly #name: string;
  #line = 1;
  #rows = 0;
  #inList = false;
  #row = { text: "", line: 0 };
  /** The brackets that are open in the row. */
  #depth = 0;
  #inString = false;
  /** 1 if the last piece ended with a backslash. */
  #escaped = 0;

  constructor(name: string) {
    this.#name = name;
  }

  /** The rows that `piece` completes. */
  *push(piece: string): Generator<Fragment> {
    let start = 0;
    let next = this.#escaped;
    for (let at = this.#find(piece, next); at >= 0; ) {
      const mark = piece.charAt(at);
      next = at + (this.#inString && mark === "\\" ? 2 : 1);
      if (this.#depth === 0) {
        this.#between(mark, piece.slice(at, at + 20));
        start = at;
      } else if (this.#within(mark)) {
        yield this.#take(piece.slice(start, next));
      }
      at = this.#find(piece, next);
    }
    this.#escaped = Math.max(0, next - piece.length);
    if (this.#depth > 0) this.#row.text += piece.slice(start);
    if (this.#row.text.length > MAX_ROW_LENGTH) {
      const advice = " A large file must be a list of rows, or JSON Lines.";
      throw rowTooLong(this.#place, advice);
    }
  }

  /** A row that the file's end cut short, for the parser to find the fault in. */
  *end(): Generator<Fragment> {
    if (this.#depth > 0) yield this.#take("");
    if (this.#inList) {
      throw new InputError(
        `${this.#name}, line ${this.#line}: the file ends before the "]" of its list, so it may be cut short.`,
      );
    }
  }

  get #place(): string {
    // A list is often all on one line.
    const row = this.#inList ? `, row ${this.#rows}` : "";
    return `${this.#name}, line ${this.#row.line}${row}`;
  }

  #find(piece: string, from: number): number {
    const inRow = this.#inString ? IN_STRING : IN_ROW;
    const marks = this.#depth === 0 ? BETWEEN_ROWS : inRow;
    marks.lastIndex = from;
    return marks.test(piece) ? marks.lastIndex - 1 : -1;
  }

  #between(mark: string, text: string): void {
    if (mark === "\n") {
      this.#line++;
    } else if (mark === (this.#inList ? "]" : "[")) {
      this.#inList = !this.#inList;
    } else if (mark === "{") {
      this.#rows++;
      this.#depth = 1;
      this.#row.line = this.#line;
    } else if (mark.trim() !== "") {
      throw new InputError(
        `${this.#name}, line ${this.#line}: a row should start here with "{", but there is ${show(text)}.`,
      );
    }
  }

  /** Whether `mark` ends the row. No string of a sound one holds a line feed. */
  #within(mark: string): boolean {
    if (mark === "\n") this.#line++;
    if (mark === '"') this.#inString = !this.#inString;
    if (mark === "{" || mark === "[") this.#depth++;
    if (mark === "}" || mark === "]") this.#depth--;
    return this.#depth === 0 || (this.#inString && mark === "\n");
  }

  #take(end: string): Fragment {
    const text = this.#row.text + end;
    this.#row.text = "";
    return { text, place: this.#place, listed: this.#inList };
  }
}
