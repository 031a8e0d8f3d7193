/** Parquet's values as those of JSON, with every digit of a number. */

import type { SchemaElement, SchemaTree } from "hyparquet";
import { at } from "../../arrays.ts";
import { printable } from "../values.ts";
import { parseJson } from "./json-values.ts";

interface Decoding {
  /** What the library is to decode the leaf as. */
  element: SchemaElement;
  utf8: boolean;
  /** From what it then gives. */
  plain(value: unknown): unknown;
}

/** The library rounds decimals and JSON numbers, so it is given their bare types. */
export function plainValues(schemaPath: SchemaTree[]): Decoding {
  const { element } = at(schemaPath, schemaPath.length - 1);
  const { converted_type: converted, logical_type: logical, ...bare } = element;
  const orNull =
    (plain: (value: unknown) => unknown) =>
    (value: unknown): unknown =>
      value === null || value === undefined ? null : plain(value);

  if (converted === "DECIMAL" || logical?.type === "DECIMAL") {
    const scale = logical?.type === "DECIMAL" ? logical.scale : element.scale;
    const plain = orNull((value) => decimal(unscaled(value), scale ?? 0));
    return { element: bare, utf8: false, plain };
  }
  if (converted === "JSON") {
    const place = `The JSON column ${printable(element.name)}`;
    const plain = orNull((text) => parseJson(String(text), place, "Mend it."));
    return { element: bare, utf8: true, plain };
  }
  const plain = element.type === "FLOAT" ? float32 : jsonValue;
  return { element, utf8: true, plain: orNull(plain) };
}

function jsonValue(value: unknown): unknown {
  if (typeof value === "bigint") return decimal(value, 0);
  if (typeof value === "number" && !Number.isFinite(value)) {
    return Number.isNaN(value) ? null : String(value);
  }
  if (value instanceof Date) return value.toJSON();
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  return value;
}

/** The shortest number that is this float32: 0.1, not 0.10000000149011612. */
function float32(value: unknown): unknown {
  for (let digits = 1; digits <= 9 && Number.isFinite(value); digits++) {
    const short = Number(Number(value).toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return jsonValue(value);
}

/** An integer, or its bytes in big-endian two's complement. */
function unscaled(value: unknown): bigint {
  if (!(value instanceof Uint8Array)) return BigInt(String(value));
  const hex = Buffer.from(value).toString("hex");
  return BigInt.asIntN(8 * value.length, BigInt(`0x0${hex}`));
}

function decimal(units: bigint, scale: number): number | string {
  const sign = units < 0n ? "-" : "";
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const point = digits.length - scale;
  const fraction = digits.slice(point).replace(/0+$/, "");
  const text = sign + digits.slice(0, point) + (fraction && `.${fraction}`);
  return String(Number(text)) === text ? Number(text) : text;
}
