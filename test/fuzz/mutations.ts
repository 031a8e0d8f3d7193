/** Changes to a file: to its bytes, and to its structure where its name tells the format. */

import { gunzipSync, gzipSync } from "node:zlib";
import { parse, stringify } from "yaml";
import type { Dice } from "./dice.ts";

const WORDS = [
  ..."\"'\\,;:[]{}#&*!|>-. \t\r\n\0\uFEFF\u2028é😀",
  "\r\n",
  "\\u0000",
  "\\ud800",
  "1e999",
  "9".repeat(30),
  "null",
  "__proto__",
];
const NUMBERS = [0, -1, 1, 0.5, 255, 2 ** 16, 1e7, 2 ** 31, 2 ** 32, 2 ** 53];
const STRINGS = ["", " ", "constructor", "__proto__", "../x", "\0", "\ud800"];
const OTHERS = [null, true, false, [], {}, [null], [[]], { "": null }, 1e308];

export function mutateBytes(bytes: Buffer, dice: Dice, words: string[] = []) {
  // Headers and footers are where lengths and offsets are.
  const near = dice.below(Math.min(bytes.length, 256));
  const anywhere = dice.below(bytes.length + 1);
  const at = dice.pick([anywhere, anywhere, near, bytes.length - near]);
  const span = bytes.subarray(at, at + 1 + dice.below(dice.pick([2, 16, 256])));
  const word = dice.pick(words.length > 0 && dice.below(3) ? words : WORDS);
  const splice = (removed: number, added: string | Uint8Array) =>
    Buffer.concat([
      bytes.subarray(0, at),
      Buffer.from(added),
      bytes.subarray(at + removed),
    ]);
  const repeated = (part: Buffer) =>
    Buffer.alloc(part.length * dice.pick([2, 10, 300, 10_000]), part);
  return dice.pick([
    () => bytes.subarray(0, at),
    () => splice(span.length, ""),
    () => splice(1, Uint8Array.of(bytes[at] ^ (1 << dice.below(8)))),
    () => splice(1, Uint8Array.of(dice.below(256))),
    () => splice(4, Buffer.alloc(4, dice.pick([0, 0x7f, 0xff]))),
    () => splice(0, word),
    () => splice(span.length, word),
    () => splice(0, repeated(Buffer.from(word))),
    () => splice(0, repeated(span.subarray(0, 32))),
  ])();
}

/** A copy of a JSON value with one part replaced, removed, renamed or repeated. */
function mutateValue(value: unknown, dice: Dice): unknown {
  const root = { value: structuredClone(value) };
  // Chosen level by level, so that a long list does not hide its neighbours.
  let [parent, key] = [root, "value"];
  while (isFilled(parent[key]) && dice.below(parent === root ? 30 : 6) > 0) {
    [parent, key] = [parent[key], dice.pick(Object.keys(parent[key]))];
  }
  const old = parent[key];
  const remove = () =>
    Array.isArray(parent) ? parent.splice(Number(key), 1) : delete parent[key];
  const put = (name: string, value: unknown) =>
    Object.defineProperty(parent, name, { value, enumerable: true });
  const alike = {
    number: () => dice.pick([...NUMBERS, old + 1, old - 1, old * 2, -old]),
    string: () => dice.pick([...STRINGS, old.slice(1), old.repeat(2000)]),
    boolean: () => !old,
    object: () => (Array.isArray(old) ? [...old, ...old] : null),
  }[typeof old];
  const nested = () => {
    const depth = dice.pick([1, 2, 500]);
    return Array.from({ length: depth }).reduce((inner) => [inner], old);
  };
  dice.pick([
    () => put(key, alike?.()),
    () => put(key, alike?.()),
    () => put(key, dice.pick(dice.pick([NUMBERS, STRINGS, OTHERS]))),
    () => put(key, structuredClone(dice.pick(Object.values(parent)))),
    () => put(key, nested()),
    () => put(dice.pick(STRINGS), old),
    remove,
  ])();
  return root.value ?? null;
}

/** Undefined if the format is not one that is known here. */
export function mutateStructure(bytes: Buffer, dice: Dice, path: string) {
  const json = (text: Buffer | string) =>
    JSON.stringify(mutateValue(JSON.parse(String(text)), dice));
  if (path.endsWith(".json")) return json(bytes);
  if (path.endsWith(".yaml")) {
    return stringify(mutateValue(parse(String(bytes)), dice));
  }
  if (path.endsWith(".jsonl")) {
    const lines = String(bytes).trimEnd().split("\n");
    const at = dice.below(lines.length);
    return `${lines.with(at, json(lines[at] || "{}")).join("\n")}\n`;
  }
  if (path.endsWith(".gz")) {
    return gzipSync(mutateBytes(gunzipSync(bytes), dice));
  }
  if (path.endsWith(".safetensors")) {
    const end = 8 + Number(bytes.readBigUInt64LE());
    const header = Buffer.from(json(bytes.subarray(8, end)));
    const length = Buffer.alloc(8);
    length.writeBigUInt64LE(BigInt(header.length));
    return Buffer.concat([length, header, bytes.subarray(end)]);
  }
  return undefined;
}

function isFilled(value: unknown) {
  return Object(value) === value && Object.keys(value).length > 0;
}
