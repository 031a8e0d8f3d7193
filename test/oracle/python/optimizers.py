"""Ten updates by PyTorch and bitsandbytes, and transformers' schedules.

The weights and gradients follow from a formula that the test repeats, so only the
results are stored.

Usage: optimizers.py ORACLE_FOLDER
"""

import math
import sys
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import bitsandbytes
import torch
from reference_io import write_json
from safetensors.torch import save_file
from transformers import get_scheduler

UPDATES = 10
# `pair` is a LoRA pair, which Cohort keeps as one vector. `embedding` is just large
# enough for 8-bit state, and ends within a block.
PARAMETERS = [
    {"name": "tall", "shape": [40, 18], "matrices": [[40, 18]], "decays": True},
    {"name": "wide", "shape": [18, 40], "matrices": [[18, 40]], "decays": True},
    {"name": "pair", "shape": [192], "matrices": [[3, 40], [24, 3]], "decays": True},
    {"name": "embedding", "shape": [66, 64], "matrices": [], "decays": True},
    {"name": "norm", "shape": [24], "matrices": [], "decays": False},
]
COMMON = {"learningRate": 0.01, "weightDecay": 0.3, "maxGradNorm": 25}
MOMENTS = {"betas": [0.8, 0.95], "epsilon": 1e-3}
MUON = {"type": "muon", **COMMON, "adamw": {"learningRate": 0.002, **MOMENTS}}
CASES = {
    "adamw": {"type": "adamw", **COMMON, **MOMENTS},
    "adamw8bit": {"type": "adamw8bit", **COMMON, **MOMENTS},
    "muon": {**MUON, "momentum": 0.95, "nesterov": True, "scale": "adamw"},
    "original muon": {**MUON, "momentum": 0.9, "nesterov": False, "scale": "original"},
}
SCHEDULES = [
    {"schedule": schedule, "warmupUpdates": steps, "warmupShare": share}
    for schedule in ("constant", "linear", "cosine")
    for steps, share in ((0, 0), (3, 0), (0, 0.14))
]


def noise(index: int, update: int) -> torch.Tensor:
    """Update 0 gives the weights. Gradients grow, so that only the later are clipped."""
    size = math.prod(PARAMETERS[index]["shape"])
    values = [math.sin(i * i * 0.37 + i * update + index) for i in range(size)]
    return torch.tensor([value * (update + 2) / 16 for value in values])


def pieces(index: int, values: torch.Tensor) -> list[torch.Tensor]:
    shapes = PARAMETERS[index]["matrices"] or [PARAMETERS[index]["shape"]]
    parts = values.split([math.prod(shape) for shape in shapes])
    return [part.reshape(shape).clone() for part, shape in zip(parts, shapes)]


def optimizer_for(settings: dict, parameter: dict, tensors: list) -> torch.optim.Optimizer:
    rate = settings["learningRate"]
    decay = settings["weightDecay"] if parameter["decays"] else 0
    if settings["type"] == "muon" and parameter["matrices"]:
        scale = {"adamw": "match_rms_adamw", "original": "original"}[settings["scale"]]
        own = {key: settings[key] for key in ("momentum", "nesterov")}
        return torch.optim.Muon(tensors, lr=rate, weight_decay=decay, adjust_lr_fn=scale, **own)
    adam = settings.get("adamw", settings)
    kind = bitsandbytes.optim.AdamW8bit if settings["type"] == "adamw8bit" else torch.optim.AdamW
    moments = {"betas": tuple(adam["betas"]), "eps": adam["epsilon"]}
    return kind(tensors, lr=adam["learningRate"], weight_decay=decay, **moments)


def train(settings: dict) -> tuple[torch.Tensor, list[float]]:
    weights = [[torch.nn.Parameter(p) for p in pieces(i, noise(i, 0))] for i in range(len(PARAMETERS))]
    every = [tensor for tensors in weights for tensor in tensors]
    optimizers = [optimizer_for(settings, *pair) for pair in zip(PARAMETERS, weights)]
    schedulers = [get_scheduler("cosine", one, 2, UPDATES) for one in optimizers]
    norms = []
    for update in range(1, UPDATES + 1):
        for index, tensors in enumerate(weights):
            for tensor, gradient in zip(tensors, pieces(index, noise(index, update))):
                tensor.grad = gradient
        norms.append(torch.nn.utils.clip_grad_norm_(every, settings["maxGradNorm"]).item())
        for stepper in optimizers + schedulers:
            stepper.step()
    return torch.cat([tensor.detach().flatten() for tensor in every]), norms


def rates(schedule: str, warmupUpdates: int, warmupShare: float) -> list[float]:
    optimizer = torch.optim.SGD([torch.nn.Parameter(torch.zeros(1))], lr=0.5)
    name = "constant_with_warmup" if schedule == "constant" else schedule
    warmup = warmupUpdates or math.ceil(UPDATES * warmupShare)
    scheduler = get_scheduler(name, optimizer, warmup, UPDATES)
    seen = []
    for _ in range(UPDATES):
        seen.append(scheduler.get_last_lr()[0])
        optimizer.step()
        scheduler.step()
    return seen


def main(folder: Path) -> None:
    results = {}
    for name, settings in CASES.items():
        # torch.optim.Muon always rounds to bf16. Without that, it can be matched closely.
        unrounded = patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone)
        with unrounded if settings["type"] == "muon" else nullcontext():
            results[name], norms = train(settings)
    results["muon in bf16"], _ = train(CASES["muon"])
    for signed in (True, False):
        code = bitsandbytes.functional.create_dynamic_map(signed=signed)
        results["signed code" if signed else "unsigned code"] = code
    save_file(results, folder / "optimizers.safetensors")
    schedules = [{**schedule, "rates": rates(**schedule)} for schedule in SCHEDULES]
    values = {"parameters": PARAMETERS, "cases": CASES, "gradNorms": norms, "schedules": schedules}
    write_json(folder / "optimizers.json", values)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
