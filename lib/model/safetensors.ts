/**
 * The safetensors format: the header's length in 8 bytes, a JSON header, then
 * the data. Tensors are read one by one, so a file may be larger than memory.
 */

import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { z } from "zod";
import { InputError, messageOf } from "../errors.ts";
import { checkJson, lfsPointer } from "./json-file.ts";

export interface StoredTensor {
  dtype: "BF16" | "F16" | "F32";
  shape: number[];
  /** Little-endian and row-major. Once read, it owns its whole buffer. */
  bytes: Uint8Array;
}

export interface RawTensor extends Omit<StoredTensor, "dtype"> {
  dtype: StoredTensor["dtype"] | "U8";
}

export interface SafetensorsFile {
  names: string[];
  metadata: Record<string, string>;
  /** Reads none of its data. */
  describe(name: string): Omit<RawTensor, "bytes">;
  read(name: string, expectedShape?: number[]): StoredTensor;
  /** The same for a tensor that may also hold bytes, as quantised ones do. */
  readBytes(name: string, expectedShape?: number[]): RawTensor;
  close(): void;
}

const WIDTHS = { BF16: 2, F16: 2, F32: 4, U8: 1 };
const MAX_DIMENSIONS = 8;
const MAX_NAME_LENGTH = 1000;
const MAX_HEADER_BYTES = 100_000_000;
/** One system call moves less than 2 GiB. */
export const CHUNK_BYTES = 2 ** 30;

const count = z.int().nonnegative();
const entriesSchema = z.record(
  z.string().max(MAX_NAME_LENGTH),
  z.object({
    dtype: z.string().regex(/^\w{1,16}$/, "expected a type such as BF16"),
    shape: z.array(count).max(MAX_DIMENSIONS),
    data_offsets: z.tuple([count, count]),
  }),
);
const headerSchema = z.looseObject({
  __metadata__: z.record(z.string(), z.string()).nullish(),
});

interface Header {
  entries: Map<string, z.infer<typeof entriesSchema>[string]>;
  metadata: Record<string, string>;
  dataStart: number;
}

export function openSafetensors(file: string): SafetensorsFile {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    return reader(file, descriptor, readHeader(file, descriptor));
  } catch (error) {
    if (descriptor !== undefined) closeSync(descriptor);
    if (error instanceof InputError) throw error;
    throw new InputError(`${file} cannot be read: ${messageOf(error)}`);
  }
}

function reader(
  file: string,
  descriptor: number,
  { entries, metadata, dataStart }: Header,
): SafetensorsFile {
  function find<Dtype extends RawTensor["dtype"]>(
    dtypes: Dtype[],
    name: string,
    expectedShape?: number[],
  ): { dtype: Dtype; shape: number[]; begin: number; end: number } {
    const entry = entries.get(name);
    if (!entry) throw new InputError(`${file} has no tensor ${name}.`);
    const { shape } = entry;
    const [begin, end] = entry.data_offsets;
    const dtype = dtypes.find((known) => known === entry.dtype);
    if (!dtype) {
      throw new InputError(
        `${file}: ${name} is ${entry.dtype}. Use weights in BF16, F16 or F32.`,
      );
    }
    if (expectedShape && String(shape) !== String(expectedShape)) {
      throw new InputError(
        `${file}: ${name} has shape [${shape.join(", ")}], but the model's configuration calls for [${expectedShape.join(", ")}].`,
      );
    }
    if (end - begin !== byteLength(dtype, shape)) {
      throw damaged(file, `the size of ${name} does not fit its shape`);
    }
    return { dtype, shape, begin, end };
  }
  function read<Dtype extends RawTensor["dtype"]>(
    dtypes: Dtype[],
    name: string,
    expectedShape: number[] | undefined,
  ): RawTensor & { dtype: Dtype } {
    const { dtype, shape, begin, end } = find(dtypes, name, expectedShape);
    const bytes = readRange(file, descriptor, dataStart + begin, end - begin);
    return { dtype, shape, bytes };
  }
  return {
    names: [...entries.keys()],
    metadata,
    describe(name): Omit<RawTensor, "bytes"> {
      const { dtype, shape } = find(["BF16", "F16", "F32", "U8"], name);
      return { dtype, shape };
    },
    read: (name, shape) => read(["BF16", "F16", "F32"], name, shape),
    readBytes: (name, shape) => read(["BF16", "F16", "F32", "U8"], name, shape),
    close: () => closeSync(descriptor),
  };
}

function readHeader(file: string, descriptor: number): Header {
  const { size } = fstatSync(descriptor);
  const prefix = Buffer.from(readRange(file, descriptor, 0, 8));
  if (prefix.toString() === "version ") throw lfsPointer(file);
  const length = Number(prefix.readBigUInt64LE());
  if (length > Math.min(MAX_HEADER_BYTES, size - 8)) {
    throw damaged(file, "it does not start with a safetensors header");
  }
  const text = new TextDecoder().decode(readRange(file, descriptor, 8, length));
  const { __metadata__, ...rest } = checkJson(
    file,
    JSON.parse(text),
    headerSchema,
  );
  const entries = new Map(Object.entries(checkJson(file, rest, entriesSchema)));

  const ranges = [...entries.values()].map((entry) => entry.data_offsets);
  let covered = 0;
  for (const [begin, end] of ranges.sort(
    (a, b) => a[0] - b[0] || a[1] - b[1],
  )) {
    if (begin !== covered || end < begin) {
      throw damaged(file, "its tensors overlap or leave a gap");
    }
    covered = end;
  }
  const dataStart = 8 + length;
  if (dataStart + covered !== size) {
    throw damaged(file, `it has ${size} bytes of ${dataStart + covered}`);
  }
  return { entries, metadata: __metadata__ ?? {}, dataStart };
}

function readRange(
  file: string,
  descriptor: number,
  position: number,
  length: number,
): Uint8Array {
  const bytes = new Uint8Array(length);
  for (let done = 0; done < length; ) {
    const chunk = bytes.subarray(done, done + CHUNK_BYTES);
    const read = readSync(descriptor, chunk, 0, chunk.length, position + done);
    if (read === 0) throw damaged(file, "it ends early");
    done += read;
  }
  return bytes;
}

export function byteLength(dtype: RawTensor["dtype"], shape: number[]): number {
  return shape.reduce((product, size) => product * size, WIDTHS[dtype]);
}

function damaged(file: string, reason: string): InputError {
  return new InputError(
    `${file} is damaged: ${reason}. Copy or download it again.`,
  );
}
