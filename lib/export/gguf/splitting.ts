/**
 * A GGUF file cannot hold a tokenizer's splitting rules. It names one of the sets
 * that are built into llama.cpp, and the wrong name changes ids without an error.
 */

import type { Stage } from "../../model/tokenizer-stages.ts";

const words = (digits: string): string =>
  String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** llama.cpp's name for each list of rules. */
const BUILT_IN: Record<string, string[]> = {
  "gpt-2": ["words"],
  smollm: ["each digit", "words"],
  qwen2: [words(String.raw`\p{N}`)],
  "llama-bpe": [words(String.raw`\p{N}{1,3}`)],
};

export function stagesOf(stage: Stage | null | undefined): Stage[] {
  if (!stage) return [];
  return stage.pretokenizers?.flatMap(stagesOf) ?? [stage];
}

export function splittingName(stages: Stage[]): string | undefined {
  const rules = JSON.stringify(stages.flatMap(rulesOf));
  return Object.keys(BUILT_IN).find(
    (name) => JSON.stringify(BUILT_IN[name]) === rules,
  );
}

function rulesOf(stage: Stage): string[] {
  const { type, behavior, pattern } = stage;
  if (type === "ByteLevel" && !stage.add_prefix_space) {
    return stage.use_regex === false ? [] : ["words"];
  }
  if (type === "Digits" && stage.individual_digits) return ["each digit"];
  if (type === "Split" && behavior === "Isolated" && pattern?.Regex) {
    return [pattern.Regex];
  }
  return [type];
}
