"""Loads an adapter of Cohort's with PEFT, and scores replies with and without it.

The base model is found as a user's script would find it: from the adapter's own
config. The replies are outputs of `cohort generate --json`, in a list.

Usage: peft_check.py ADAPTER_FOLDER GENERATIONS_JSON RESULT_JSON
"""

import json
import sys
from pathlib import Path

import torch
from peft import AutoPeftModelForCausalLM, get_peft_model_state_dict
from reference_io import reply_logprobs
from safetensors.torch import load_file


def score(model, generation: dict) -> list[float]:
    return [
        logprob
        for reply in generation["replies"]
        for logprob in reply_logprobs(model, generation["promptIds"], reply["ids"])
    ]


def main(folder: Path, generations: list[dict]) -> dict:
    model = AutoPeftModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    wanted = get_peft_model_state_dict(model).keys()
    stored = load_file(folder / "adapter_model.safetensors").keys()
    adapted = [score(model, generation) for generation in generations]
    with model.disable_adapter():
        base = [score(model, generation) for generation in generations]
    return {"mismatchedKeys": sorted(wanted ^ stored), "adapted": adapted, "base": base}


if __name__ == "__main__":
    folder, generations_file, result_file = map(Path, sys.argv[1:])
    result_file.write_text(json.dumps(main(folder, json.loads(generations_file.read_text()))))
