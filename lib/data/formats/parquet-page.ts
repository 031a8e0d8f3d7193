/**
 * Unpacks a Parquet page and checks its counts. The library believes them, so one
 * damaged byte would have it write billions of values.
 */

import { gunzipSync } from "node:zlib";
import CRC32 from "crc-32";
import type { CompressionCodec, PageHeader, SchemaTree } from "hyparquet";
import { decompressPage } from "hyparquet/src/datapage.js";
import {
  getMaxDefinitionLevel,
  getMaxRepetitionLevel,
} from "hyparquet/src/schema.js";
import { readVarInt } from "hyparquet/src/thrift.js";
import { compressors } from "hyparquet-compressors";

const MAX_PAGE_VALUES = 2 ** 24;
/** Writers pad a page's last run, DuckDB to 256 values. */
const PADDING = 1024;

/** In a buffer of its own: the decoders reach past a view, into the one under it. */
export function unpackPage(
  stored: Uint8Array,
  { crc, uncompressed_page_size: size, data_page_header_v2: v2 }: PageHeader,
  codec: CompressionCodec,
): Uint8Array {
  if (crc !== undefined && CRC32.buf(stored) !== crc) {
    throw new Error("a page does not match its checksum");
  }
  // Version 2 does not compress its levels.
  const levels = v2
    ? v2.repetition_levels_byte_length + v2.definition_levels_byte_length
    : 0;
  const page = new Uint8Array(size);
  page.set(stored.subarray(0, levels));
  if (size === levels) return page;
  const values = decompressPage(
    new Uint8Array(stored.subarray(levels)),
    size - levels,
    v2?.is_compressed === false ? "UNCOMPRESSED" : codec,
    { ...compressors, GZIP: gunzip },
  );
  page.set(values, levels);
  return page;
}

export function checkCounts(
  view: DataView,
  header: PageHeader,
  schemaPath: SchemaTree[],
): void {
  const { data_page_header: v1, data_page_header_v2: v2 } = header;
  const { num_values: count = 0 } =
    v2 ?? v1 ?? header.dictionary_page_header ?? {};
  if (!(count <= MAX_PAGE_VALUES) || (v2?.num_nulls ?? 0) < 0) {
    throw new Error(`a page claims ${count} values`);
  }
  const encoding = (v2 ?? v1)?.encoding;
  if (!encoding) return;

  let offset = 0;
  /** Version 1 has the length of a list of runs before it. */
  const skipRuns = (width: number, length?: number): void => {
    const bytes = length ?? view.getUint32(offset, true);
    if (length === undefined) offset += 4;
    checkRuns({ view, offset }, width, count);
    offset += bytes;
  };
  for (const [most, length] of [
    [getMaxRepetitionLevel(schemaPath), v2?.repetition_levels_byte_length],
    [getMaxDefinitionLevel(schemaPath), v2?.definition_levels_byte_length],
  ]) {
    if (most) skipRuns(32 - Math.clz32(most), length);
    else offset += length ?? 0;
  }
  if (offset === view.byteLength) return;
  if (encoding === "RLE") skipRuns(1);
  if (encoding.endsWith("_DICTIONARY")) skipRuns(view.getUint8(offset++), 0);
}

/** A run is one value repeated, or groups of 8 that are packed at `width` bits. */
function checkRuns(
  reader: { view: DataView; offset: number },
  width: number,
  count: number,
): void {
  for (let seen = 0; seen < count && reader.offset < reader.view.byteLength; ) {
    const head = readVarInt(reader);
    const [packed, length] = [head & 1, head >>> 1];
    seen += packed ? 8 * length : length;
    reader.offset += packed
      ? Math.max(1, length * width)
      : Math.ceil(width / 8);
    if (seen > count + PADDING) {
      throw new Error(`a page of ${count} values claims ${seen}`);
    }
  }
}

function gunzip(input: Uint8Array, length: number): Uint8Array {
  return gunzipSync(input, { maxOutputLength: length });
}
