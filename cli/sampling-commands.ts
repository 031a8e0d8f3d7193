/** The commands that sample without training. Each loads when it is run. */

import { type Command, Option } from "commander";
import {
  deviceOption,
  each,
  jsonOption,
  nonNegative,
  positive,
  presetOption,
  setOption,
  wholeNumber,
} from "./flags.ts";

const MODEL = "a Hub id, or the folder of a model, a run or a PEFT adapter";

export function addSamplingCommands(program: Command): void {
  const evaluate = program
    .command("eval")
    .description("measure a model on held-out prompts")
    .argument("[job]", "a job file, a recipe's name or a run folder")
    .addOption(presetOption())
    .option("--model <model>", MODEL)
    .option("--data <file>", "the prompts, in place of the job's own")
    .option("--limit <count>", "only the first so many prompts", wholeNumber(1))
    .option(
      "--replies <count>",
      "how many to sample for each prompt",
      wholeNumber(1, 1024),
    )
    .option("--temperature <number>", "0 is greedy", nonNegative)
    .option("--pass-at <k,...>", "each k of pass@k", wholeNumbers(1))
    .option("--samples <count>", "how many replies to show", wholeNumber(0))
    .addOption(setOption());
  withSharedFlags(evaluate).action(async (job, flags) =>
    (await import("./eval.ts")).run(job, flags),
  );

  const generate = program
    .command("generate")
    .description("sample replies to a prompt")
    .requiredOption("--model <model>", MODEL)
    .requiredOption("--prompt <text>", "the user's message")
    .addOption(
      new Option("--system <text>", "a system message").conflicts("raw"),
    )
    .option("--replies <count>", "how many to sample", wholeNumber(1, 4096), 1)
    .option("--temperature <number>", "0 is greedy", nonNegative, 1);
  withSharedFlags(generate).action(async (flags) =>
    (await import("./generate.ts")).run(flags),
  );
}

/** `local/sampling-flags.ts` reads them. */
function withSharedFlags(command: Command): Command {
  return command
    .option("--adapter <folder>", "a run or PEFT adapter to put on the model")
    .option("--seed <number>", "seeds the sampling", wholeNumber(0))
    .option("--max-tokens <count>", "where a reply is cut off", wholeNumber(1))
    .option(
      "--top-k <count>",
      "draw from the likeliest so many tokens",
      wholeNumber(0),
    )
    .option(
      "--top-p <share>",
      "draw from the likeliest tokens that hold this much probability",
      positive(1),
    )
    .option(
      "--min-p <share>",
      "drop tokens under this share of the top one's probability",
      nonNegative,
    )
    .option("--repetition-penalty <number>", "1 is none", positive(100))
    .option("--stop <text>", "finishes a reply; may be repeated", each)
    .option(
      "--stop-ids <id,...>",
      "tokens that finish a reply",
      wholeNumbers(0),
    )
    .option(
      "--stop-after-json",
      "finish a reply as its first JSON object closes",
    )
    .option(
      "--template <file>",
      "a Jinja chat template, in place of the model's",
    )
    .option(
      "--template-argument <name=value>",
      "a YAML value for the template, such as enable_thinking=false; may be repeated",
      each,
    )
    .addOption(
      new Option("--raw", "leave the chat template out").conflicts("template"),
    )
    .addOption(deviceOption("where the model runs (default: auto)"))
    .addOption(
      new Option("--precision <type>", "of the base weights").choices([
        "bf16",
        "float32",
      ]),
    )
    .addOption(
      new Option(
        "--quantize <type>",
        "compress the base weights as they load",
      ).choices(["nf4", "none"]),
    )
    .addOption(jsonOption());
}

function wholeNumbers(
  least: number,
): (text: string, earlier?: number[]) => number[] {
  return (text, earlier = []) =>
    earlier.concat(text.split(/\s*,\s*/).map(wholeNumber(least)));
}
