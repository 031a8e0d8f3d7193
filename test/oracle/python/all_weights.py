"""Writes transformers' gradient of every weight of each tiny checkpoint, in float32.

The loss is a weighted sum of log-probs and entropies on the sequences that
families.py wrote. The adapter's gradient of the same loss is there too.

Usage: all_weights.py MODELS_FOLDER ORACLE_FOLDER
"""

import json
import sys
from pathlib import Path

import torch
from families import FAMILIES, score
from peft import PeftModel
from reference_io import load_model, lora_gradients, prefixed
from safetensors.torch import save_file


def backward(model, sequences: list[dict]) -> None:
    """A token's entropy takes the coefficient of the token as far from the end."""
    for sequence in sequences:
        logprobs, entropies = score(model, sequence)
        coefficients = torch.tensor(sequence["coefficients"])
        (logprobs * coefficients + entropies * coefficients.flip(0)).sum().backward()


def write_family(model_folder: Path, folder: Path, file: Path) -> None:
    sequences = json.loads((folder / "reference.json").read_text())["sequences"]
    model = load_model(model_folder)
    backward(model, sequences)
    tensors = prefixed("all", {name: p.grad for name, p in model.named_parameters()})
    adapted = PeftModel.from_pretrained(
        load_model(model_folder), folder / "adapter", is_trainable=True
    )
    backward(adapted, sequences)
    save_file(tensors | lora_gradients(adapted, "adapter"), file)


if __name__ == "__main__":
    models_folder, oracle_folder = map(Path, sys.argv[1:])
    torch.set_num_threads(1)
    (oracle_folder / "gradients").mkdir(exist_ok=True)
    for family in FAMILIES:
        file = oracle_folder / "gradients" / f"{family}.safetensors"
        write_family(models_folder / family, oracle_folder / family, file)
