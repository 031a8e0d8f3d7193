/**
 * Rewrites a tokenizer's splitting stages into ones that the JavaScript port runs
 * as the original does. The port's built-in patterns read `\d` and `\s` as
 * JavaScript does, but it translates a `Split` pattern faithfully.
 */

import { z } from "zod";

export const stageSchema = z.looseObject({
  type: z.string(),
  behavior: z.string().optional(),
  pattern: z.looseObject({ Regex: z.string().optional() }).optional(),
  get pretokenizers(): z.ZodOptional<z.ZodArray<typeof stageSchema>> {
    return z.array(stageSchema).optional();
  },
});

export type Stage = z.infer<typeof stageSchema>;

/** GPT-2's words, which `ByteLevel` has built in. */
const WORDS = String.raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`;

/** Throws for a stage that cannot be made faithful. */
export function mendStage(stage: Stage): Stage {
  switch (stage.type) {
    case "Sequence":
      return sequence(...(stage.pretokenizers ?? []).map(mendStage));
    case "Digits":
      return isolate(stage.individual_digits ? "\\p{N}" : "\\p{N}+");
    case "Whitespace":
      return { ...isolate("\\w+|[^\\w\\s]+"), invert: true };
    case "WhitespaceSplit":
      return { ...isolate("\\S+"), invert: true };
    case "ByteLevel":
      return mendByteLevel(stage);
    case "Metaspace":
      return mendMetaspace(stage);
    case "Split":
      return mendSplit(stage);
    case "Punctuation":
      if (stage.behavior === "Contiguous") return stage;
      return mendSplit({
        ...isolate("[\\p{P}!-/:-@\\[-`{-~]"),
        behavior: stage.behavior ?? "Isolated",
      });
    default:
      throw new Error(`its ${stage.type} stage is not supported`);
  }
}

function mendByteLevel(stage: Stage): Stage {
  if (stage.use_regex === false) return stage;
  const addSpace = { type: "Replace", pattern: { Regex: "\\A([^ ])" } };
  return sequence(
    ...(stage.add_prefix_space ? [{ ...addSpace, content: " $1" }] : []),
    isolate(WORDS),
    { ...stage, use_regex: false, add_prefix_space: false },
  );
}

/** The port knows neither `split` nor the older `add_prefix_space`. */
function mendMetaspace(stage: Stage): Stage {
  const mended =
    stage.add_prefix_space === false
      ? { ...stage, prepend_scheme: "never" }
      : stage;
  if (stage.split === false) return mended;
  const point = String(stage.replacement ?? "▁").codePointAt(0);
  const mark = `\\x{${point?.toString(16)}}`;
  return sequence(mended, isolate(`${mark}[^${mark}]*`));
}

function mendSplit(stage: Stage): Stage {
  if (stage.behavior !== "Isolated" && stage.behavior !== "Removed") {
    throw new Error(`splitting by ${stage.behavior} is not supported`);
  }
  // The port folds case only within ASCII, and the long s folds to s.
  const Regex = stage.pattern?.Regex?.replace("(?i:'s|", "(?i:'s|'ſ|");
  return {
    ...stage,
    pattern: Regex === undefined ? stage.pattern : { Regex },
    // The port drops what an inverted pattern misses, whatever the behaviour.
    invert: stage.invert === true && stage.behavior === "Removed",
  };
}

function isolate(Regex: string): Stage {
  return {
    type: "Split",
    pattern: { Regex },
    behavior: "Isolated",
    invert: false,
  };
}

function sequence(...pretokenizers: Stage[]): Stage {
  return { type: "Sequence", pretokenizers };
}
