/** `--set key.path=VALUE`, where the value is YAML and a number picks a list's item. */

import { isScalar } from "yaml";
import { isMapping, printable } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { type Layer, type Options, valueAt } from "./layers.ts";
import { parseYaml } from "./yaml.ts";

const INDEX = /^\d+$/;

/** `below` is the job so far, from which a list that is changed in part is copied. */
export function overrideLayer(override: string, below: Options): Layer {
  const [, key, text = ""] = /^([^=]*)=(.*)$/s.exec(override) ?? [];
  const place = `--set ${printable(key ?? override)}`;
  const path = (key ?? "")
    .trim()
    .replace(/\[(\d+)\]/g, ".$1")
    .split(".");
  if (path.includes("") || path.length > 8) {
    throw new InputError(
      `${place}: write an option and its value, such as --set batch.prompts=4.`,
    );
  }
  const { document, value } = parseYaml(text, () => place);
  const { contents, comment, commentBefore } = document;
  if (comment || commentBefore || (isScalar(contents) && contents.comment)) {
    throw new InputError(
      `${place}: YAML takes the "#" for the start of a comment. Put quotes around the value, inside the shell's own.`,
    );
  }

  /** The value at `path.slice(0, depth)`. Only a list's contents are copied. */
  function patch(depth: number, inList: boolean): unknown {
    const step = path[depth];
    if (step === undefined) return value;
    const old = valueAt(below, path.slice(0, depth));
    if (depth === 0 || !INDEX.test(step)) {
      if (Array.isArray(old)) {
        const list = path.slice(0, depth).join(".");
        throw new InputError(
          `${place}: ${list} is a list, so pick an item, as in ${printable(`${list}.0.${step}`)}.`,
        );
      }
      const kept = inList && isMapping(old) ? old : {};
      return { ...kept, [step]: patch(depth + 1, inList) };
    }
    if (!Array.isArray(old) || Number(step) > old.length) {
      throw new InputError(
        `${place}: the job gives no list with an item ${step} there. Set the whole list.`,
      );
    }
    return old.toSpliced(Number(step), 1, patch(depth + 1, true));
  }

  const options = patch(0, false) as Options;
  return { options, folder: process.cwd(), placeOf: () => place };
}
