/** A Hugging Face model card: what the weights are, how to load them, and their job. */

import { basename, isAbsolute } from "node:path";
import { stringify } from "yaml";
import { counted } from "../figures.ts";
import { readArchitecture } from "../model/config.ts";
import { HUB_ID } from "../model/locate.ts";
import { resultLines } from "./card-results.ts";
import type { Exported, ExportOptions } from "./export.ts";
import { code, escaped, fenced } from "./markdown.ts";
import { roundingLines } from "./rounding.ts";
import type { Origin, Trained } from "./source.ts";

type Details = ExportOptions & Pick<Exported, "rounding" | "warnings">;

const LIBRARIES = { peft: "peft", merged: "transformers", gguf: "gguf" };

export function modelCard(trained: Trained, details: Details): string {
  const { base, run } = trained;
  const { format, adapterOnly, dtype, rounding, warnings } = details;
  const onHub = base && HUB_ID.test(base.name);
  const header = {
    library_name: LIBRARIES[format],
    pipeline_tag: "text-generation",
    ...(onHub && {
      base_model: base.name,
      base_model_relation:
        format === "peft" || adapterOnly ? "adapter" : "finetune",
    }),
    tags: ["cohort", ...(run?.step ? ["grpo"] : [])],
  };
  const model = basename(base?.name ?? trained.model.folder);
  const title = run?.job.name ?? (base ? `${model}, trained` : model);
  const blocks = [
    `---\n${stringify(header)}---`,
    `# ${escaped(title)}`,
    description(trained, details),
    "## Use",
    usage(trained, details),
    ...notes(trained, details),
    ...warnings,
    ...(rounding
      ? [`## Rounding to ${dtype}`, ...roundingLines(rounding)]
      : []),
    ...(run ? [...resultLines(run), ...jobLines(run)] : []),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function description(
  { model: { adapter }, base, run }: Trained,
  { format, adapterOnly, dtype }: Details,
): string {
  if (!base) return `A model in ${dtype}, exported by Cohort.`;
  const name = code(withoutFolder(base.name));
  const model = base.revision ? `${name} (${code(base.revision)})` : name;
  const lora = `${adapter?.rslora ? "an rsLoRA" : "a LoRA"} adapter of rank ${adapter?.rank}`;
  const what = !adapter
    ? `${model} with all its weights trained, in ${dtype}`
    : format === "peft" || adapterOnly
      ? `${lora} for ${model}`
      : `${model} with ${lora} merged in, in ${dtype}`;
  if (!run) return `This is ${what}, exported by Cohort.`;
  const stages = Object.entries({ SFT: run.sftSteps, GRPO: run.step })
    .filter(([, steps]) => steps)
    .map(([stage, steps = 0]) => `${counted(steps, "step")} of ${stage}`);
  return `This is ${what}. Cohort trained it for ${stages.join(" and ") || "0 steps"}.`;
}

function usage({ model }: Trained, { format, adapterOnly }: Details): string {
  if (format === "gguf") {
    const merged = "llama-server -m model.gguf";
    const apart = "llama-server -m BASE.gguf --lora adapter.gguf";
    const lines = [
      ...(adapterOnly ? [] : [merged]),
      ...(model.adapter ? [apart] : []),
    ];
    return fenced(lines.join("\n"), "sh");
  }
  const loader =
    format === "peft" ? "AutoPeftModelForCausalLM" : "AutoModelForCausalLM";
  return fenced(
    [
      `from ${LIBRARIES[format]} import ${loader}`,
      "from transformers import AutoTokenizer",
      "",
      `model = ${loader}.from_pretrained(FOLDER)`,
      "tokenizer = AutoTokenizer.from_pretrained(FOLDER)",
    ].join("\n"),
    "python",
  );
}

/** What the files do not carry, and the model is not the same without. */
function notes({ model, run }: Trained, { format }: Details): string[] {
  const lines: string[] = [];
  if (
    model.adapter &&
    (model.quantize || readArchitecture(model.folder).quantized)
  ) {
    lines.push(
      format === "peft"
        ? `The adapter was trained on a 4-bit base.${model.quantize ? ' Load that with `quantization_config=BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True)`.' : ""}`
        : "The adapter was trained on a 4-bit (NF4) base. A merged model holds those weights, widened. On any other base the adapter gives other log-probs.",
    );
  }
  if (!run) return lines;
  const { data, sampling } = run.job;
  if (data.system) {
    lines.push("It was trained with this system message:", fenced(data.system));
  }
  const stops = [
    ...sampling.stop.map((stop) => `at ${code(JSON.stringify(stop))}`),
    ...(sampling.stopAfterJson ? ["as their first JSON object closed"] : []),
  ];
  if (stops.length > 0) {
    lines.push(`In training, replies also ended ${stops.join(" or ")}.`);
  }
  return lines;
}

function jobLines({ job }: Origin): string[] {
  const published = (key: unknown, value: unknown): unknown => {
    if (typeof value !== "string") return value;
    // By value, since a plug-in's options may have any key.
    if (/^[a-z][\w+.-]*:\/\/\S*$/i.test(value)) return "left out";
    const isPath =
      /^(name|path|from|model)$/.test(String(key)) ||
      /^(\/[\w.@-]+){2,}\/?$/.test(value);
    return isPath ? withoutFolder(value) : value;
  };
  return [
    "## Job",
    "With every default filled in, and without folders and URLs.",
    fenced(stringify(job, published).trimEnd(), "yaml"),
  ];
}

function withoutFolder(name: string): string {
  return isAbsolute(name) ? basename(name) : name;
}
