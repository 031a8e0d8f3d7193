/** The GGUF container, version 3: keys, tensor records, then aligned data. */

import { open } from "node:fs/promises";
import { byteLength, type StoredTensor } from "../../model/safetensors.ts";

export type Value =
  | string
  | boolean
  | string[]
  | { u32: number }
  | { f32: number }
  | { array: Int32Array | Float32Array };

/** A key whose value is undefined is left out. */
export type Metadata = Record<string, Value | undefined>;

export interface GgufTensor {
  name: string;
  dtype: StoredTensor["dtype"];
  /** As in safetensors. The file has it in reverse. */
  shape: number[];
  read(): Iterable<Uint8Array>;
}

const ALIGNMENT = 32;
const TYPES = { u32: 4, i32: 5, f32: 6, bool: 7, string: 8, array: 9 };
const TENSOR_TYPES = { F32: 0, F16: 1, BF16: 30 };

export async function writeGguf(
  file: string,
  metadata: Metadata,
  tensors: GgufTensor[],
): Promise<void> {
  const head = header(metadata, tensors);
  const handle = await open(file, "w");
  try {
    await handle.writeFile(Buffer.concat([head, padding(head.length)]));
    for (const { dtype, shape, read } of tensors) {
      for (const bytes of read()) await handle.writeFile(bytes);
      await handle.writeFile(padding(byteLength(dtype, shape)));
    }
  } finally {
    await handle.close();
  }
}

function header(metadata: Metadata, tensors: GgufTensor[]): Buffer {
  const keys = Object.entries(metadata).flatMap(([key, value]) =>
    value === undefined ? [] : [Buffer.concat([text(key), ...typed(value)])],
  );
  let end = 0;
  const records = tensors.flatMap(({ name, dtype, shape }) => {
    const offset = end;
    const size = byteLength(dtype, shape);
    end += size + padding(size).length;
    return [
      text(name),
      u32(shape.length),
      ...shape.toReversed().map(u64),
      u32(TENSOR_TYPES[dtype]),
      u64(offset),
    ];
  });
  const start = [Buffer.from("GGUF"), u32(3)];
  const counts = [u64(tensors.length), u64(keys.length)];
  return Buffer.concat([...start, ...counts, ...keys, ...records]);
}

function typed(value: Value): Uint8Array[] {
  if (typeof value === "string") return [u32(TYPES.string), text(value)];
  if (typeof value === "boolean") {
    return [u32(TYPES.bool), Uint8Array.of(Number(value))];
  }
  if ("u32" in value) return [u32(TYPES.u32), u32(value.u32)];
  if ("f32" in value) {
    return [u32(TYPES.f32), bytesOf(Float32Array.of(value.f32))];
  }
  if (Array.isArray(value)) {
    const items = Buffer.concat(value.map(text));
    return [u32(TYPES.array), u32(TYPES.string), u64(value.length), items];
  }
  const { array } = value;
  const type = array instanceof Int32Array ? TYPES.i32 : TYPES.f32;
  return [u32(TYPES.array), u32(type), u64(array.length), bytesOf(array)];
}

function text(value: string): Buffer {
  const bytes = Buffer.from(value);
  return Buffer.concat([u64(bytes.length), bytes]);
}

function u32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

function u64(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigUInt64LE(BigInt(value));
  return bytes;
}

function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

function padding(length: number): Uint8Array {
  return new Uint8Array((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT);
}
