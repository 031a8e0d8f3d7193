"""Loads exported folders as their model cards say to, and scores replies with each.

Usage: export_check.py PROMPT GENERATION_JSON RESULT_JSON QUANTIZE FOLDER...
QUANTIZE is `nf4` if an adapter's base is to be quantised as it loads, else `none`.
"""

import json
import sys
from pathlib import Path

import torch
from huggingface_hub import ModelCard
from nf4 import DOUBLE, expanded, quantized
from peft import AutoPeftModelForCausalLM, PeftConfig, PeftModel
from peft_check import score
from transformers import AutoModelForCausalLM, AutoTokenizer


def load(folder: Path, quantize: str):
    if not (folder / "adapter_config.json").exists():
        model, report = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
        if report["missing_keys"] or report["unexpected_keys"]:
            sys.exit(f"{folder} does not fit its config: {report}")
        return model
    if quantize == "none":
        return AutoPeftModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    base = PeftConfig.from_pretrained(folder).base_model_name_or_path
    return PeftModel.from_pretrained(expanded(quantized(base, DOUBLE), base), folder)


def check(folder: Path, prompt: str, generation: dict, quantize: str) -> dict:
    if "cohort" not in ModelCard.load(folder / "README.md").data.tags:
        sys.exit(f"The card in {folder} has lost its metadata.")
    chat = [{"role": "user", "content": prompt}]
    encoded = AutoTokenizer.from_pretrained(folder).apply_chat_template(chat, add_generation_prompt=True)
    return {"promptIds": encoded["input_ids"], "logprobs": score(load(folder, quantize).float(), generation)}


if __name__ == "__main__":
    prompt, generation_file, result_file, quantize, *folders = sys.argv[1:]
    generation = json.loads(Path(generation_file).read_text())
    results = [check(Path(folder), prompt, generation, quantize) for folder in folders]
    Path(result_file).write_text(json.dumps(results))
