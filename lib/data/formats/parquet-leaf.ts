/** One leaf column of a Parquet row group, decoded a page at a time. */

import type { ColumnMetaData, DecodedArray, SchemaTree } from "hyparquet";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { convert, DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { getMaxDefinitionLevel } from "hyparquet/src/schema.js";
import type { Bytes } from "../scratch.ts";
import { checkCounts, unpackPage } from "./parquet-page.ts";
import { plainValues } from "./parquet-values.ts";

type Decoder = Parameters<typeof convert>[1];
type Page = ReturnType<typeof readPage>;

/** Some rows of a leaf, in the form that the library assembles columns from. */
interface Slice {
  skipped: 0;
  data: [unknown[]];
  definitionLevels: Uint8Array;
  repetitionLevels: Uint8Array;
}

const MAX_PAGE_BYTES = 2 ** 28;
/** A header holds its page's least and greatest values, which may be long. */
const HEADER_BYTES = [2 ** 14, 2 ** 25];

export class Leaf {
  /** Its names from the top, with dots between. */
  readonly path: string;
  readonly #bytes: Bytes;
  readonly #codec: ColumnMetaData["codec"];
  readonly #decoder: Decoder;
  readonly #plain: (value: unknown) => unknown;
  /** The definition level of a value that is there. */
  readonly #defined: number;
  readonly #end: number;
  #offset: number;
  #dictionary: DecodedArray | undefined;
  #page: Page = { skipped: 0 };
  #level = 0;
  #value = 0;

  constructor(bytes: Bytes, chunk: ColumnMetaData, schemaPath: SchemaTree[]) {
    const { path_in_schema: pathInSchema, type, codec } = chunk;
    const { element, utf8, plain } = plainValues(schemaPath);
    this.path = pathInSchema.join(".");
    this.#bytes = bytes;
    this.#codec = codec;
    this.#plain = plain;
    this.#defined = getMaxDefinitionLevel(schemaPath);
    this.#decoder = {
      ...{ pathInSchema, type, schemaPath, element, utf8 },
      codec: "UNCOMPRESSED",
      parsers: DEFAULT_PARSERS,
    };
    const { dictionary_page_offset: first, data_page_offset: data } = chunk;
    this.#offset = Number(first || data);
    this.#end = this.#offset + Number(chunk.total_compressed_size);
  }

  /** The next `count` rows. A row starts at repetition level 0, and may span pages. */
  take(count: number): Slice {
    const values: unknown[] = [];
    const definitions: number[] = [];
    const repetitions: number[] = [];
    let rows = 0;
    while (this.#hasLevel()) {
      const { data, definitionLevels, repetitionLevels } = this.#page;
      const repetition = repetitionLevels?.[this.#level] ?? 0;
      if (repetition === 0 && rows++ === count) break;
      const definition = definitionLevels?.[this.#level] ?? this.#defined;
      if (definition === this.#defined) {
        values.push(this.#plain(data?.[this.#value++]));
      }
      definitions.push(definition);
      repetitions.push(repetition);
      this.#level++;
    }
    if (rows < count) throw new Error(`column ${this.path} ends early`);
    return {
      skipped: 0,
      data: [values],
      definitionLevels: new Uint8Array(definitions),
      repetitionLevels: new Uint8Array(repetitions),
    };
  }

  #hasLevel(): boolean {
    for (;;) {
      const { data, definitionLevels } = this.#page;
      if (this.#level < (definitionLevels?.length || data?.length || 0)) {
        return true;
      }
      if (this.#offset >= this.#end) return false;
      this.#nextPage();
    }
  }

  #nextPage(): void {
    const header = this.#nextHeader();
    const { compressed_page_size: size, uncompressed_page_size } = header;
    if (
      !(size >= 0 && Math.max(size, uncompressed_page_size) <= MAX_PAGE_BYTES)
    ) {
      throw new Error(`a page is over ${MAX_PAGE_BYTES / 2 ** 20} MiB`);
    }
    const stored = this.#bytes.read(this.#offset, this.#offset + size);
    this.#offset += size;
    const view = new DataView(unpackPage(stored, header, this.#codec).buffer);
    checkCounts(view, header, this.#decoder.schemaPath);
    const page = readPage(
      { view, offset: 0 },
      { ...header, compressed_page_size: view.byteLength },
      this.#decoder,
      this.#dictionary,
      0,
    );
    if (header.type === "DICTIONARY_PAGE") {
      this.#dictionary = convert(page.data ?? [], this.#decoder);
    } else {
      [this.#page, this.#level, this.#value] = [page, 0, 0];
    }
  }

  #nextHeader(): ReturnType<typeof parquetHeader> {
    for (const length of HEADER_BYTES) {
      const reader = this.#reader(length);
      try {
        const header = parquetHeader(reader);
        if (reader.offset >= length) continue;
        this.#offset += reader.offset;
        return header;
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
      }
    }
    throw new Error(`a page of column ${this.path} has no sound header`);
  }

  #reader(length: number): { view: DataView; offset: number } {
    const bytes = this.#bytes.read(this.#offset, this.#offset + length);
    // A copy: the decoders reach past a view, into the buffer under it.
    return { view: new DataView(new Uint8Array(bytes).buffer), offset: 0 };
  }
}
