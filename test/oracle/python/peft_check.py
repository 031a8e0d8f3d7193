"""Loads Cohort's trained weights, and scores replies with them and with the base model.

An adapter is loaded by PEFT, which finds its base model from the adapter's own
config. A whole model and its tokenizer are loaded by transformers, with no options.
The replies are outputs of `cohort generate --json`, in a list.

Usage: peft_check.py FOLDER BASE_MODEL PROMPT GENERATIONS_JSON RESULT_JSON
"""

import json
import sys
from pathlib import Path

import torch
from peft import AutoPeftModelForCausalLM, get_peft_model_state_dict
from reference_io import load_model, reply_logprobs
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer


def score(model, generation: dict) -> list[float]:
    return [
        logprob
        for reply in generation["replies"]
        for logprob in reply_logprobs(model, generation["promptIds"], reply["ids"])
    ]


def check_adapter(folder: Path, generations: list[dict]) -> dict:
    model = AutoPeftModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    wanted = get_peft_model_state_dict(model).keys()
    stored = load_file(folder / "adapter_model.safetensors").keys()
    adapted = [score(model, generation) for generation in generations]
    with model.disable_adapter():
        base = [score(model, generation) for generation in generations]
    return {"mismatchedKeys": sorted(wanted ^ stored), "adapted": adapted, "base": base}


def check_model(folder: Path, base_name: str, prompt: str, generations: list[dict]) -> dict:
    model, report = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
    chat = [{"role": "user", "content": prompt}]
    encoded = AutoTokenizer.from_pretrained(folder).apply_chat_template(chat, add_generation_prompt=True)
    if encoded["input_ids"] != generations[0]["promptIds"]:
        sys.exit(f"The tokenizer in {folder} encodes the prompt otherwise than Cohort does.")
    base = load_model(base_name)
    return {
        "mismatchedKeys": sorted({*report["missing_keys"], *report["unexpected_keys"]}),
        "adapted": [score(model, generation) for generation in generations],
        "base": [score(base, generation) for generation in generations],
    }


def main(folder: Path, base_name: str, prompt: str, generations: list[dict]) -> dict:
    if (folder / "adapter_config.json").exists():
        return check_adapter(folder, generations)
    return check_model(folder, base_name, prompt, generations)


if __name__ == "__main__":
    folder, base_name, prompt, generations_file, result_file = sys.argv[1:]
    generations = json.loads(Path(generations_file).read_text())
    Path(result_file).write_text(json.dumps(main(Path(folder), base_name, prompt, generations)))
