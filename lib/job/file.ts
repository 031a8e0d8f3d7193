/** Reads a job file, YAML or JSON, into a layer that knows each option's line. */

import { dirname, resolve } from "node:path";
import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
} from "yaml";
import { readTextFile } from "../data/lines.ts";
import { isMapping, show } from "../data/values.ts";
import { InputError } from "../errors.ts";
import type { Layer, OptionPath } from "./layers.ts";
import { listOptions } from "./options.ts";
import { parseYaml, ROWS_APART } from "./yaml.ts";

export const MAX_JOB_BYTES = 256 * 1024;

export function fileLayer(path: string): Layer {
  const layer = textLayer(
    readTextFile(path, MAX_JOB_BYTES, ` ${ROWS_APART}.`),
    path,
  );
  return { ...layer, folder: dirname(resolve(path)) };
}

/** `path` stands for the text in messages. */
export function textLayer(text: string, path: string): Layer {
  const lines = new LineCounter();
  const placeAt = (offset: number): string =>
    `${path}, line ${lines.linePos(offset).line || 1}`;
  const { document, value } = parseYaml(text, placeAt, lines);
  if (!isMapping(value)) {
    const found = value === null ? "the file is empty" : `found ${show(value)}`;
    throw new InputError(
      `${path}: a job is a mapping of options such as "model: NAME", but ${found}.`,
    );
  }
  const placeOf = (option: OptionPath): string => {
    const offset = offsetOf(document.contents, option);
    return offset === undefined ? path : placeAt(offset);
  };
  const system = document.getIn(["data", "system"], true);
  if (isScalar(system) && system.type === "PLAIN") {
    if (system.comment?.startsWith("###")) {
      throw new InputError(
        `${placeOf(["data", "system"])}: YAML takes the "####" in data.system for the start of a comment. Put quotes around the message.`,
      );
    }
  }
  const options = Object.entries(value).filter(
    ([key]) => !isEmptySection(document, key),
  );
  return { options: Object.fromEntries(options), folder: null, placeOf };
}

function offsetOf(node: unknown, path: OptionPath): number | undefined {
  const [key, ...rest] = path;
  if (isSeq(node) && typeof key === "number") {
    const item = node.items[key];
    return offsetOf(item, rest) ?? (isNode(item) ? item.range?.[0] : undefined);
  }
  if (!isMap(node)) return undefined;
  // One reward may be written without a list around it.
  if (key === 0) return offsetOf(node, rest);
  for (const pair of node.items) {
    if (isScalar(pair.key) && pair.key.value === key) {
      return offsetOf(pair.value, rest) ?? pair.key.range?.[0];
    }
  }
  return undefined;
}

/** A heading whose options are all commented out. */
function isEmptySection(document: Document, key: string): boolean {
  const node = document.get(key, true);
  return (
    isScalar(node) &&
    node.value === null &&
    node.source === "" &&
    listOptions().some(({ path }) => path.startsWith(`${key}.`))
  );
}
