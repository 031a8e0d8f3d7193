"""Writes what transformers, PEFT and torch compute on each tiny checkpoint.

A family's folder gets `adapter/`, `reference.json` (inputs and short results)
and `reference.safetensors` (logits, gradients and weights), all in float32.

Usage: families.py MODELS_FOLDER ORACLE_FOLDER
"""

import json
import random
import shutil
import sys
from pathlib import Path

import torch
from peft import PeftModel, get_peft_model, get_peft_model_state_dict
from reference_io import (
    load_model,
    lora_config,
    lora_gradients,
    next_token_logprobs,
    prefixed,
    write_json,
)
from safetensors.torch import save_file
from trl_step import trl_steps

FAMILIES = ["llama", "qwen2", "qwen3"]
# The optimiser and the losses do not depend on the family.
TRAINED_FAMILY = "llama"
TEMPERATURE = 0.7
ADAMW = {
    "learningRate": 0.01,
    "betas": [0.9, 0.99],
    "epsilon": 1e-6,
    "weightDecay": 0.1,
    "maxGradNorm": 1.0,
}


@torch.no_grad()
def add_adapter(model, folder: Path) -> PeftModel:
    model = get_peft_model(model, lora_config())
    for name, parameter in model.named_parameters():
        if "lora_B" in name:
            parameter.normal_(std=0.15)
    model.save_pretrained(folder)
    (folder / "README.md").unlink()
    # PEFT writes this machine's path, and its targets in no fixed order.
    config_file = folder / "adapter_config.json"
    config = json.loads(config_file.read_text())
    config["base_model_name_or_path"] = f"test/fixtures/models/{folder.parent.name}"
    config["target_modules"].sort()
    config_file.write_text(json.dumps(config, indent=2) + "\n")
    return model


def make_sequences(vocab: int, stream: random.Random) -> list[dict]:
    """Sequences that share what a step's do: a system message, a prompt, a start."""

    def draw(count: int) -> list[int]:
        return [stream.randrange(vocab) for _ in range(count)]

    def sequence(*spans: tuple[list[int], int]) -> dict:
        mask = [scored for ids, scored in spans for _ in ids]
        return {
            "ids": [token for ids, _ in spans for token in ids],
            "mask": mask,
            "coefficients": [round(stream.gauss(0, 1), 3) for _ in range(sum(mask))],
        }

    system, opening = draw(7), draw(3)
    first, second = system + draw(6), system + draw(11)
    reply = opening + draw(9)
    return [
        sequence((first, 0), (reply, 1)),
        sequence((first, 0), (opening + draw(5), 1)),
        sequence((first, 0), (reply, 1)),
        sequence((first, 0), (opening, 1)),
        sequence((second, 0), ([vocab - 1], 1)),
        sequence((second, 0), (draw(4), 1), (draw(5), 0), (draw(6), 1)),
        sequence((draw(1), 0), (draw(82), 1)),
    ]


def score(model, sequence: dict) -> tuple[torch.Tensor, torch.Tensor]:
    """The log-probs and entropies of the masked tokens."""
    masked = torch.tensor(sequence["mask"][1:], dtype=torch.bool)
    rows = next_token_logprobs(model, sequence["ids"], TEMPERATURE)[masked]
    targets = torch.tensor(sequence["ids"][1:])[masked]
    return rows[range(len(targets)), targets], -(rows.exp() * rows).sum(-1)


def backward(model, sequences: list[dict]) -> None:
    """Leaves the gradient of the sum of coefficient x log-prob."""
    model.zero_grad()
    for sequence in sequences:
        logprobs, _ = score(model, sequence)
        (logprobs * torch.tensor(sequence["coefficients"])).sum().backward()


@torch.no_grad()
def forward_values(model, sequences: list[dict], prompt_ids: list[int]) -> dict:
    scores = [score(model, sequence) for sequence in sequences]
    ids, logprobs = list(prompt_ids), []
    for _ in range(24):
        best = torch.log_softmax(model(torch.tensor([ids])).logits[0, -1], -1).topk(2)
        assert best.values[0] - best.values[1] > 1e-3, "Rounding could break this tie."
        ids.append(best.indices[0].item())
        logprobs.append(best.values[0].item())
    return {
        "logprobs": [logprobs.tolist() for logprobs, _ in scores],
        "entropies": [entropies.tolist() for _, entropies in scores],
        "greedy": {"ids": ids[len(prompt_ids) :], "logprobs": logprobs},
    }


def adamw_steps(model: PeftModel, sequences: list[dict]) -> list[float]:
    """Takes three steps, and returns their gradient norms before clipping."""
    parameters = [p for p in model.parameters() if p.requires_grad]
    optimizer = torch.optim.AdamW(
        parameters,
        lr=ADAMW["learningRate"],
        betas=tuple(ADAMW["betas"]),
        eps=ADAMW["epsilon"],
        weight_decay=ADAMW["weightDecay"],
    )
    norms = []
    for _ in range(3):
        backward(model, sequences)
        norms.append(torch.nn.utils.clip_grad_norm_(parameters, ADAMW["maxGradNorm"]).item())
        optimizer.step()
    assert min(norms) > ADAMW["maxGradNorm"], "The clip must bind."
    return norms


def write_family(model_folder: Path, folder: Path, seed: int) -> None:
    torch.manual_seed(seed)
    shutil.rmtree(folder, ignore_errors=True)
    model = add_adapter(load_model(model_folder), folder / "adapter")
    sequences = make_sequences(model.config.vocab_size, random.Random(seed))
    prompt_ids = sequences[-1]["ids"][:19]
    values = {"temperature": TEMPERATURE, "sequences": sequences, "promptIds": prompt_ids}
    tensors = {}

    for name, variant in {"base": load_model(model_folder), "adapted": model}.items():
        values[name] = forward_values(variant, sequences, prompt_ids)
        tensors[f"logits/{name}"] = variant(torch.tensor([prompt_ids])).logits[0].detach()
    backward(model, sequences)
    tensors |= lora_gradients(model, "gradient")

    if folder.name == TRAINED_FAMILY:
        weights = get_peft_model_state_dict(model)
        values["trl"], gradients = trl_steps(model_folder, weights, TEMPERATURE)
        tensors |= gradients
        values["adamw"] = {"settings": ADAMW, "gradNorms": adamw_steps(model, sequences)}
        tensors |= prefixed("adamw", get_peft_model_state_dict(model))

    write_json(folder / "reference.json", values)
    save_file(tensors, folder / "reference.safetensors")


if __name__ == "__main__":
    models_folder, oracle_folder = map(Path, sys.argv[1:])
    torch.set_num_threads(1)
    for seed, family in enumerate(FAMILIES):
        write_family(models_folder / family, oracle_folder / family, seed)
